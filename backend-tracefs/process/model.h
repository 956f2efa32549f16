/* model.h - a part of the traced system that is followed through events, to answer facts. */
#pragma once

#include "backend-tracefs/capture/run.h"

struct model {
	/* The facts that it answers, ended by FACT_COUNT. */
	const enum fact *facts;
	/* Once for each that the program reads. `is_live_only`: no kernel probe reads it. */
	int (*require)(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		       struct diag *diag);
	/*
	 * Optional. Learns the present state, once its events are on, and again after some were
	 * lost. Until the stream reaches the time of that, its answers are not used.
	 */
	void (*seed)(struct model *model);
	/* As host->fact. */
	const char *(*answer)(struct model *model, const struct firing *firing, enum fact fact,
			      int64_t index, union scalar_or_text *value);
	void (*free)(struct model *model);
	const struct run *run; /* set before it is seeded */
};
