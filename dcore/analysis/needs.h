/*
 * needs.h - what each clause reads from the traced system.
 *
 * A clause runs in user space after its probe, so memory must be copied while the probe fires. This
 * finds every address that is a chain of constant offsets and loads, as a kprobe's fetch argument
 * is: args[0]->a->b is a read at arg0 plus the offset of a, and then one at that result plus the
 * offset of b. A step may also add a number that is known only at the probe, as a[i] does.
 *
 * It may name more than a run will read: the VM looks the copies up by address, so a spare one is
 * harmless and a missing one is an error.
 */
#pragma once

#include "dcore/analysis/origin.h"

/* Each loc is a first use, or has no place if there is none. */
struct clause_needs {
	uint64_t slots; /* a bit for each */
	struct loc facts[FACT_COUNT];
	uint16_t fact_slots[FACT_COUNT]; /* those that are a fact's argument, as in fds[arg2] */
	int64_t ancestor;		 /* a constant that progenyof() is given, or 0 */
	struct loc stack, ustack;
	struct loc unknown_address; /* a read that no chain describes */
	struct loc snapshot;
	bool walks_ustack; /* past its first frame, which is in a register */
	bool uses_thread_variables;
	bool exits;
	VEC(const struct memory_read *) reads; /* a read comes after the one it depends on */
};

struct needs {
	struct arena arena;
	struct clause_needs *clauses; /* by the clause's index */
	size_t count;
};

struct needs *needs_analyse(const struct program *program);
void needs_free(struct needs *needs);

static inline bool is_needed(struct loc use)
{
	return use.file;
}
