/* fbt.h - fbt and rawfbt: the entry and return of every kernel function that can be traced. */
#pragma once

#include "backend-tracefs/providers/providers.h"

/* At a return in a capture with no times: the stand-in of its entry, and how long it took. */
enum {
	SLOT_ENTERED = PROVIDER_SLOTS - 1,
	SLOT_DURATION = PROVIDER_SLOTS - 2
};

/* arg0 at a return: which return instruction it was is not known. */
enum {
	UNKNOWN_RETURN_OFFSET = -1
};

enum fbt_edge {
	FBT_ENTRY,
	FBT_RETURN,
	FBT_EDGES
};

static inline const char *fbt_edge_name(enum fbt_edge edge)
{
	return edge == FBT_ENTRY ? "entry" : "return";
}

bool fbt_matches_module(const char *pattern, const char *module);

struct fbt_function {
	const char *module, *name;
	uint32_t line;		     /* in available_filter_functions, from 1 */
	struct fbt_function *twin;   /* the next with this name and module */
	bool is_twin;		     /* an earlier one stands for it */
	bool has_namesakes;	     /* in any module */
	bool is_named;		     /* in full, by some description */
	bool is_left_out;	     /* of fbt: a copy whose values a pattern's clause reads */
	struct fbt_probe *probes[2]; /* fbt's and rawfbt's: one for each edge, made on first use */
};

struct fbt_probe {
	struct probe probe;
	enum fbt_edge edge;
	bool is_raw;
	struct fbt_function *function;
	struct signature signature;
};

static inline const struct fbt_probe *fbt_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct fbt_probe, probe);
}

typedef VEC(const struct enabled_probe *) enabled_probe_list;

/* Whether its clauses read an argument or the result. At a return, arg0 is a constant. */
bool fbt_reads_values(const struct plan *plan, const struct enabled_probe *probe);
/*
 * Traces the probes with the function tracer, or the graph tracer. Neither gives memory or stacks.
 * Arguments and results need FEATURE_FPROBE and the graph tracer.
 */
int function_tracer_plan(struct plan *plan, const enabled_probe_list *probes, struct diag *diag);
/* Adds to the run's missed firings what a return's `overrun` tells. `known` is by thread. */
void graph_count_overrun(struct table *known, const struct hit *hit, const struct capture *overrun);
/* Whether kallsyms has them. */
bool fbt_addresses_are_shown(struct system *system);
