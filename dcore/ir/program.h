/* program.h - a whole checked D program: all that the planners and the VM are given. */
#pragma once

#include "dcore/ir/ir.h"
#include "dcore/options/options.h"
#include "dcore/probe/provider.h"

/* A clause that uses args is checked once for each signature among its probes. */
struct clause {
	size_t index; /* in the program's `clauses` */
	struct loc loc;
	struct ir *predicate; /* a scalar, or NULL */
	struct ir *body;      /* an IR_SEQUENCE of the statements; empty for the default action */
	bool uses_args;
	/* If set, the clause does nothing. It is there to have this captured, for a recording. */
	const struct clause_needs *given_needs;
};

/* One clause on one probe. */
struct enabling {
	uint32_t epid;
	const struct clause *clause;
	bool in_kernel;	      /* the kernel does this clause's work, so the VM skips it */
	bool kernel_sees_all; /* even a firing that is `missed_by_kernel` */
};

struct enabled_probe {
	const struct probe *probe;
	size_t index;			/* in the program's `probes` */
	VEC(struct enabling) enablings; /* in source order */
};

struct program {
	struct arena arena;
	struct options *options;
	unsigned word_size; /* of a long and a pointer */
	VEC(struct clause *) clauses;
	VEC(struct enabled_probe *) probes;
	VEC(struct variable *) variables;
	VEC(struct aggregation *) aggregations;
};

/* The probe with this id, or NULL if no clause is on it. */
const struct enabled_probe *program_find_probe(const struct program *program, uint32_t id);
bool clause_is_on(const struct clause *clause, const struct enabled_probe *probe);
/* In the order of the source. A clause runs once, however many of its descriptions match. */
void enabled_probe_add(struct enabled_probe *probe, struct enabling added);
void program_free(struct program *program);
