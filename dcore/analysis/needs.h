/*
 * needs.h - what each clause reads from the traced system.
 *
 * A clause runs in user space after its probe, so memory must be copied while the probe fires. This
 * finds every address that is a chain of constant offsets and loads, as a kprobe's fetch argument
 * is: args[0]->a->b is a read at arg0 plus the offset of a, and then one at that result plus the
 * offset of b.
 *
 * It may name more than a run will read: the VM looks the copies up by address, so a spare one is
 * harmless and a missing one is an error.
 */
#pragma once

#include "dcore/host/firing.h"

enum origin_kind {
	ORIGIN_CONSTANT,
	ORIGIN_ARGUMENT,
	ORIGIN_CURTHREAD,
	ORIGIN_VARIABLE, /* a program's; `slot` is its index for FACT_PROGRAM_VARIABLE */
	ORIGIN_READ,	 /* the pointer that another read finds */
};

/* A value that the kernel can compute: a root plus an offset. */
struct origin {
	enum origin_kind kind;
	unsigned slot;
	const struct memory_read *read;
	/* The one that got the argument or made the read, which may be on another probe. */
	const struct clause *clause;
	int64_t offset;
};

struct memory_read {
	struct origin address;
	enum address_space space;
	uint32_t size; /* at most, if it is text */
	bool is_text;
	bool may_be_pointer;
	bool is_one_of_several; /* the expression may read elsewhere instead */
	bool is_of_kernel_state;
	struct loc loc;
};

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
