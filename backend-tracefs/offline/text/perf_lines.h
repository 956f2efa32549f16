/*
 * perf_lines.h - the two kinds of line that `perf script` prints:
 *
 *   tile loader  2400/2417 [001]   850.110141:   10101010 cpu-clock:pppH:
 *               15b3 sum_rows+0x33 (/usr/bin/tallyd)
 *
 * -F can leave out any column of the first but the name and the thread. A sample that has no stack
 * has its one frame at the end of its own line.
 */
#pragma once

#include "backend-tracefs/offline/text/context.h"

struct perf_line {
	struct line_context context; /* the name is empty if perf does not know it */
	bool has_cpu, has_period;
	uint64_t period;
	struct span event; /* without the last colon; it may be empty */
	struct span rest;
};

struct perf_frame {
	uint64_t address;	    /* perf's own: often an offset in the file */
	struct span function, path; /* empty if they are not known */
	uint64_t offset;
	bool has_path_column, is_inlined;
};

bool perf_parse_line(struct span text, struct perf_line *line);
bool perf_parse_frame(struct span text, struct perf_frame *frame);
