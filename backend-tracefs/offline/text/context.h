/* context.h - the columns that begin a line of ftrace text: who, where and when. */
#pragma once

#include "backend-tracefs/offline/input/span.h"

struct line_context {
	struct span buffer; /* the instance that `trace-cmd report` names, or empty */
	struct span task;   /* empty if the line does not know it in full */
	int32_t tid, tgid;  /* the tgid is 0 if it is not given */
	int cpu;
	uint8_t flags, preempt_count;
	uint64_t timestamp;
	bool is_count; /* the time is a clock's count, not seconds */
	bool lacks_time, lacks_thread, has_flags;
};

/*
 * "  bash-12  ( 12) [001] d.h1  5.000123: "; or "  bash-12   1d.h1.  123us+: ", of latency-format
 * and `trace-cmd report -l`. Leaves what follows in `line`.
 */
bool take_event_context(struct span *line, struct line_context *context);
/* " 5.000123 |  1)  bash-12  |", of the function_graph tracer. Only the CPU is always there. */
bool take_graph_context(struct span *line, struct line_context *context);
/* "  bash-12  " */
bool parse_graph_task(struct span text, struct line_context *context);
/* A CPU's number, if it is one that can exist. */
bool take_cpu(struct span *text, int *cpu);
