/* origin.h - where a value comes from, in the terms that a probe could fetch it by. */
#pragma once

#include "dcore/host/firing.h"

enum origin_kind {
	ORIGIN_CONSTANT,
	ORIGIN_ARGUMENT,
	ORIGIN_CURTHREAD,
	ORIGIN_VARIABLE, /* a program's; `slot` is its index for FACT_PROGRAM_VARIABLE */
	ORIGIN_READ,	 /* the pointer that another read finds */
	ORIGIN_SUM,	 /* another origin plus a number that is known only at the probe */
};

/* A root plus an offset. */
struct origin {
	enum origin_kind kind;
	unsigned slot;
	const struct memory_read *read;
	const struct sum *sum;
	/* The one that got the argument, or made the read or the sum. It may be on another probe.
	 */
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
	bool is_spare;		/* it has a sum, and one of those others has none */
	bool is_of_kernel_state;
	struct loc loc;
};

enum index_source {
	INDEX_COMPUTED, /* by the clause, in a way that no probe can */
	INDEX_FETCHED,
	INDEX_CPU,
};

/* The number i * scale + addend, where i is expected to be from `low` to `high`. */
struct index {
	enum index_source source;
	struct origin origin;  /* of a fetched i, which is the first `size` bytes of that */
	const struct ir *node; /* tells one computed i from another */
	unsigned size;
	bool is_signed;
	int64_t low, high;
	int64_t scale, addend;
};

/* Its constants are left to the origin that it is part of, so its index has no addend. */
struct sum {
	struct origin base;
	struct index index;
	bool is_in_array; /* the bounds lie within an array's declared ones */
	unsigned weight;  /* the sums that it is made from, and itself */
	struct loc loc;
};

bool origin_equal(const struct origin *a, const struct origin *b);
/* The same, but for their offsets. */
bool origins_share_root(const struct origin *a, const struct origin *b);
/* Where its chain starts: past every read, and at the base of every sum. */
const struct origin *origin_start(const struct origin *origin);
/* The number of sums in it. */
unsigned origin_weight(const struct origin *origin);
/* Whether its chain passes through the kernel's memory. */
bool origin_enters_kernel(const struct origin *origin);
