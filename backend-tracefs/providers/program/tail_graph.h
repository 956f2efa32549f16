/*
 * tail_graph.h - where a call can end, once its function has jumped to another.
 *
 * A jump with a known target, also through the PLT, is followed to that function's exits. For any
 * other, the call's end can be seen only in its caller: at the instruction that it returns to.
 * All this is worked out from the files, and kept.
 */
#pragma once

#include "backend-tracefs/providers/program/return_sites.h"

struct tail_exit {
	struct function_exit exit;
	/* The functions that it may go on in. There are none unless all of them can be followed. */
	struct tail_function **targets;
	size_t target_count;
	bool skips_start; /* of its one target */
};

struct tail_function {
	const struct module *module;
	struct code_range body, cold;
	struct tail_exit *exits;
	size_t exit_count;
	bool is_sound; /* as function_decode() says */
	bool is_leaf;

	/* tail_graph_explore() fills these in. The first may hold the function itself. */
	VEC(struct tail_function *) reached;
	return_site_list return_sites; /* if some jump on the way is not followed */

	bool has_targets, is_explored, is_judged, can_follow; /* the graph's own */
};

/* A function with its own exits. It is decoded once, however many ask. */
const struct tail_function *tail_graph_function(struct program_provider *provider,
						const struct module *module,
						struct code_range body);
/* The function that a pid probe is in, with the places where its calls end. */
const struct tail_function *tail_graph_explore(struct program_provider *provider,
					       const struct module *module, struct code_range body);
/* Takes NULL. */
void tail_graph_free(struct tail_graph *graph);
