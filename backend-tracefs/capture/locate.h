/* locate.h - finds the address of a clause's read, as a fetch at one site. */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/capture/memory.h"

enum {
	ANY_CPU = -1
};

/* The running task has no name in a fetch, only an address for each CPU. */
struct location {
	struct place place;
	int cpu;
	bool is_relayed; /* in a program: the place is spelled for the probe's own companion */
	uint32_t spread; /* the address may lie up to so many bytes past the place: see sums.h */
};

typedef VEC(struct location) location_list;

/* Appends nothing for memory that the record or the provider already holds. */
int locate_read(struct tap *tap, const struct enabled_probe *probe, const struct binding *binding,
		const struct memory_read *read, location_list *locations, struct diag *diag);

const struct fetch *current_task_fetch(struct plan *plan, int cpu, struct loc loc,
				       struct diag *diag);
