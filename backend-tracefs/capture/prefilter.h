/* prefilter.h - what is known of the hits that a listener wants, so that the rest can be left out.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"

/* Others may come too. A zeroed one wants them all. */
struct prefilter {
	const char *filter; /* which they pass, or NULL */
	/* A tighter one, good until a task_rename event passes `renaming`; or both NULL. */
	const char *named_filter, *renaming;
	bool is_target_only; /* they are all in the plan's target */
	bool is_empty;	     /* there are none, and nothing else here counts */
};

#define NO_HITS ((struct prefilter){ .filter = "CPU<0", .is_empty = true })

/* For a binding whose hits reach the probe's clauses unchanged. */
struct prefilter prefilter_of(struct plan *plan, const struct enabled_probe *probe,
			      const struct binding *binding);
/* The hits that also pass a filter, which may be NULL. */
struct prefilter prefilter_with(struct arena *arena, struct prefilter prefilter,
				const char *filter);
/* Adds another's hits. A filter that grows too long is given up. */
void prefilter_widen(struct arena *arena, struct prefilter *prefilter, struct prefilter other);
