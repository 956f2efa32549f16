/* usage.h - what ties a program's clauses to one another. */
#pragma once

#include "backend-tracefs/capture/plan.h"

typedef VEC(const struct clause *) clause_list;

/* Of an aggregation, by a clause that can run before END. Each is a first use, or has no place. */
struct early_use {
	struct loc read; /* by printa(), clear() or trunc() */
	struct loc reset;
};

struct usage {
	const struct program *program;
	struct early_use *early;   /* by aggregation */
	clause_list *users;	   /* by variable */
	struct loc *shared_locals; /* by clause: a this-> variable that a later clause may read */
	struct loc exit_at_start;  /* in BEGIN or ERROR */
	struct loc exit_at_tick;
};

void usage_find(struct usage *usage, struct plan *plan);
void usage_free(struct usage *usage);
