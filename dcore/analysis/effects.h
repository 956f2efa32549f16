/* effects.h - what a clause or a statement may change, were it to run. */
#pragma once

#include "dcore/ir/program.h"

struct effects {
	bool *variables, *aggregations; /* by index */
	bool *assigned;	 /* those of the variables that are not only updated, as by ++ */
	bool *named;	 /* the variables that it reads or writes */
	bool records;	 /* it has an action */
	bool speculates; /* it starts, adds to or ends a speculation */
};

/* None yet. */
struct effects effects_create(const struct program *program);
void effects_free(struct effects *effects);
void effects_add(struct effects *effects, const struct ir *node);
void effects_add_clause(struct effects *effects, const struct clause *clause);
