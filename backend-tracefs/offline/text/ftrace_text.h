/* ftrace_text.h - the lines of `trace`, `trace-cmd report` and systrace. */
#pragma once

#include "backend-tracefs/offline/text/graph.h"
#include "backend-tracefs/offline/text/process_list.h"

struct ftrace_text {
	struct text_parser parser;
	struct graph graph;
	struct process_list processes;
	struct span buffer; /* for lines that name none */
};

void ftrace_text_init(struct ftrace_text *text);
void ftrace_text_free(struct ftrace_text *text);
/* Whether the line begins with an event's columns. */
bool is_ftrace_event(struct span line);
