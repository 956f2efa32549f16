/*
 * graph.h - the calls and returns that the function_graph tracer draws as nested braces.
 *
 * By default its lines have no time and no thread. The thread is then the one that the last banner
 * on that CPU has switched to, or before the first banner, the one that it switches from.
 */
#pragma once

#include "backend-tracefs/offline/text/conversion.h"

struct graph {
	struct table open_calls; /* whose closing brace is still to come */
	struct table cpus;	 /* that have a banner */
	int section; /* the caller counts the headings, after which banners start afresh */
};

void graph_init(struct graph *graph);
void graph_begin_pass(struct graph *graph, struct conversion *conversion);
/* `text` is what follows the context. */
bool graph_read_call(struct graph *graph, struct conversion *conversion, struct span text,
		     struct line_context *context);
/* The middle line of a banner: "1)  bash-12  =>  cat-13". */
bool graph_read_switch(struct graph *graph, struct conversion *conversion, struct span text);
void graph_free(struct graph *graph);
