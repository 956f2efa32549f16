/* site.h - a place that can be probed, and whether a given kernel has it. */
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
	const char *system; /* of a tracepoint */
	const char *name;   /* of the tracepoint or the function */
	/* If set, site_resolve() finds the name, and ARG() is numbered as the table has it. */
	enum kernel_function function;
	const char *filter; /* which makes it a site apart: see capture/companion.h */
};

static inline bool site_is_sampled(struct site site)
{
	return site.kind >= SITE_COUNTER;
}

#define TRACEPOINT(group, event) \
	((struct site){ SITE_TRACEPOINT, .system = (group), .name = (event) })
#define ENTRY_OF(id) ((struct site){ SITE_FUNCTION, .function = (id) })
#define RETURN_OF(id) ((struct site){ SITE_RETURN, .function = (id) })
#define FUNCTION(name) ENTRY_OF(FN_##name)
#define RETURN_FROM(name) RETURN_OF(FN_##name)

/* For a tracepoint or a function of the table. The result has no name if it cannot be probed. */
struct site site_resolve(struct system *system, struct site site);
/* Why a probe there would be missing or wrong, or NULL. It lasts as long as the system. */
const char *site_obstacle(struct system *system, struct site site, bool reads_arguments);
/* Why an eprobe on a tracepoint could not fetch that field, or would get it wrong; or NULL. */
const char *site_field_obstacle(struct system *system, struct site site, const char *field);
/* "the event sched:sched_switch" or "a probe on do_exit()". It lasts as long as the system. */
const char *site_title(struct system *system, struct site site);
