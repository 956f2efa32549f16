/*
 * known.h - which variables still have the value that they would have had with no loss.
 *
 * A lost firing could have set an element that is absent, so discarding a variable is not enough:
 * each of its elements is unknown until it is next assigned, or until its thread is replaced.
 * Every such event gets the next tick of one clock, and the latest decides.
 */
#pragma once

#include "dcore/vm/variables.h"

struct known {
	struct variables *variables;
	const struct program *program;
	uint64_t clock;
	uint64_t *discarded; /* by variable: when, for every thread */
	struct table times;  /* of the events that concern one thread or one element */
	size_t sweep_at;
	struct strbuf subject;
};

void known_init(struct known *known, struct variables *variables, const struct program *program);
void known_free(struct known *known);

void known_discard(struct known *known, const struct variable *variable);
/* Of a self-> variable, only what one thread has. */
void known_discard_in(struct known *known, const struct variable *variable, int64_t thread);
/* The id is a new thread's, whose variables are surely 0. */
void known_start_thread(struct known *known, int64_t thread);

/* These two concern the firing's thread. */
void known_assign(struct known *known, const struct variable *variable, struct key key);
bool is_known(struct known *known, const struct variable *variable, struct key key);
