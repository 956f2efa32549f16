/*
 * truncated_file.h - finds the pages of a version 7 trace.dat that has been cut short.
 *
 * The table of where each CPU's pages are comes last, so such a file has lost it. But trace-cmd
 * writes the pages right after the options, for each CPU that had events in turn, each from a page
 * boundary. Where they are compressed, the chunks' sizes show where a CPU ends. Otherwise records
 * are counted until they reach the number in that CPU's saved statistics.
 */
#pragma once

#include "backend-tracefs/offline/dat/dat_file.h"

/* One whose top-level buffer had events, say the statistics. */
struct busy_cpu {
	int cpu;
	uint64_t record_count;
};

typedef VEC(struct busy_cpu) busy_cpu_list;

/* Gives the file a top-level buffer and its extents. `section` is the body that holds them all. */
void truncated_file_find_extents(struct dat_file *file, const busy_cpu_list *busy_cpus,
				 struct dat_extent section);
