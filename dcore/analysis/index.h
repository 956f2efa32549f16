/*
 * index.h - what can be told, before a run, of a number that is added to an address.
 *
 * All of it is a guess at which memory to copy. A wrong one leaves the VM without a snapshot at the
 * address that it computes, which is an error and never another value.
 */
#pragma once

#include "dcore/analysis/origin.h"

struct index index_constant(int64_t value);
/* Any value of the node's type, or of its bits if it is a bit-field. */
struct index index_computed(const struct ir *node);
struct index index_fetched(const struct ir *node, struct origin origin);
struct index index_of_cpu(const struct ir *node);

struct index index_negated(struct index index);
/* What a conversion makes of its operand. */
struct index index_converted(struct index index, const struct ir *node);
/* What a binary operator makes of its two. */
struct index index_combined(const struct ir *node, struct index left, struct index right);
/* The left side of `index op constant`, where that holds. */
struct index index_compared(struct index index, enum ir_operator op, int64_t constant);
/* Narrows the bounds to those of `known`, if that tells of the same i. */
struct index index_limited(struct index index, const struct index *known);
/* Narrows them so that the number is from `low` to `high`. */
struct index index_within(struct index index, int64_t low, int64_t high);

bool index_equal(const struct index *a, const struct index *b);
/* Whether its bounds are narrower than those of a fetched i's type. */
bool index_is_limited(const struct index *index);
/* The least and the greatest that the number can be. Returns false if they overflow. */
bool index_range(const struct index *index, int64_t *least, int64_t *greatest);

static inline bool index_is_constant(const struct index *index)
{
	return index->low == index->high;
}
