/* translate.h - turns a clause's expressions into operands and conditions, for one variant. */
#pragma once

#include "histtrigger/translate/source.h"

/* Why something stays in the VM. */
struct obstacle {
	struct loc loc;
	const char *reason; /* NULL if there is none */
	const char *advice; /* a small change that would remove it, or NULL */
};

/* Keeps the first. Returns false. */
bool obstruct(struct obstacle *obstacle, struct loc loc, const char *reason, const char *advice);

struct local {
	const struct variable *variable;
	struct operand value;
};

enum {
	MOST_LOCALS = 16
};

struct translator {
	struct hit_source *source;
	const struct variant *variant;
	struct obstacle *obstacle;
	const struct variable *start_time; /* a self-> variable that the kernel holds, and is set */
	struct local locals[MOST_LOCALS];  /* this-> variables, latest last */
	size_t local_count;
	bool knows_only_thread; /* it is from another probe, so only pid and execname count */
	/* Optional. What must hold of a thread in which the variable is not zero. */
	const struct condition *(*implied_by)(struct translator *translator,
					      const struct variable *variable);
};

bool translate_value(struct translator *translator, const struct ir *node, struct operand *value);
/*
 * A condition that holds whenever the predicate is true, or faults, or changes anything. If no
 * obstacle is reported, it holds only when the predicate is true. `predicate` may be NULL.
 */
const struct condition *translate_predicate(struct translator *translator,
					    const struct ir *predicate);

/* The same, for all that decides whether a clause runs at a hit of the source. */
const struct condition *translate_firing(struct translator *translator,
					 const struct clause *clause);
