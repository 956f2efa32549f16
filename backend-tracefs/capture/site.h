/*
 * site.h - a place that can be probed, and what a given kernel calls it.
 *
 * Kernels rename functions and events, so a table may give alternatives:
 * "sched_tick|scheduler_tick". A compiler may also replace a function with a copy, such as
 * "name.isra.0", which runs when the function would have but need not take the same arguments.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"

enum site_kind {
	SITE_TRACEPOINT,
	SITE_FUNCTION,
	SITE_RETURN,
	/* The hits of these are perf samples. */
	SITE_COUNTER,
	SITE_PROGRAM,
};

struct site {
	enum site_kind kind;
	const char *system; /* of a tracepoint; for a function, NULL or a companion's filter */
	const char *name;   /* of the tracepoint or the function */
};

static inline bool site_is_sampled(struct site site)
{
	return site.kind >= SITE_COUNTER;
}

#define TRACEPOINT(system, name)              \
	{                                     \
		SITE_TRACEPOINT, system, name \
	}
#define FUNCTION(name)                    \
	{                                 \
		SITE_FUNCTION, NULL, name \
	}
#define RETURN_FROM(name)               \
	{                               \
		SITE_RETURN, NULL, name \
	}

/* The system's name for the first alternative that it has, or for a copy of that; or NULL. */
const char *site_find(struct system *system, struct site site);
/* Why a probe there would be missing or wrong, or NULL. The caller frees the text. */
char *site_obstacle(struct system *system, struct site site, bool reads_arguments);
