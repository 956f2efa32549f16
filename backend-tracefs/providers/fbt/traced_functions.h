/* traced_functions.h - finds and fires the probes of a record that has only a function's address.
 */
#pragma once

#include "backend-tracefs/providers/fbt/fbt.h"

struct traced_probe {
	const struct enabled_probe *probe;
	bool has_values;		 /* this or a later one reads arguments or the result */
	const struct traced_probe *next; /* fbt and rawfbt may both be at the function */
};

/* Of one edge. */
struct traced_functions {
	struct system *system;
	struct table *by_name; /* "module`function" */
	struct table *by_address;
	uint64_t value_slots; /* that any of them reads */
	struct firing firing;
};

struct traced_functions *
traced_functions_create(struct plan *plan, const enabled_probe_list *probes, enum fbt_edge edge);
/* NULL if there are none. */
const struct traced_probe *traced_probes_at(struct traced_functions *functions, uint64_t address);
/* With the slots that `firing` has. */
void traced_probes_fire(struct traced_functions *functions, const struct traced_probe *first,
			const struct hit *hit);
