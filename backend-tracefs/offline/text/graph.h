/* graph.h - the calls and returns that the function_graph tracer draws as nested braces. */
#pragma once

#include "backend-tracefs/offline/text/context.h"
#include "backend-tracefs/offline/text/text_event.h"
#include "dcore/base/table.h"

enum graph_step {
	GRAPH_UNREADABLE,
	GRAPH_DECORATION,
	GRAPH_ENTRY,
	GRAPH_LEAF, /* an entry and its exit */
	GRAPH_EXIT,
	GRAPH_NAMELESS_EXIT, /* of a function entered before the text begins */
	GRAPH_COMMENT,	     /* another event, whose text is in `function` */
};

struct graph_line {
	struct span function;
	int depth;
	uint64_t duration;
};

/* `open_calls` holds a struct span for each call whose closing brace is still to come. */
enum graph_step graph_parse(struct table *open_calls, struct span text,
			    const struct line_context *context, struct graph_line *line);
void graph_make_entry(const struct graph_line *line, struct text_event *event);
void graph_make_exit(const struct graph_line *line, uint64_t time, struct text_event *event);
