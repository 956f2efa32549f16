/*
 * tally.h - the running count and sums behind one value of count(), sum(), min(), max(), avg() or
 * stddev(). Two tallies combine exactly, which two averages would not.
 */
#pragma once

#include "dcore/base/int128.h"
#include "dcore/ir/ir.h"

/* A row holds as much of this as its function needs, or a distribution. All zeros is empty. */
struct tally {
	int64_t count;
	int64_t value; /* the sum, or the extreme */
	struct int128 total;
	struct int128 total_of_squares; /* unsigned */
};

static inline void add_wrapping(int64_t *total, int64_t amount)
{
	*total = (int64_t)((uint64_t)*total + amount);
}

static inline void tally_add(enum aggregating_function function, struct tally *tally, int64_t value,
			     int64_t count)
{
	switch (function) {
	case AGG_SUM:
		add_wrapping(&tally->value, value);
		break;
	case AGG_MIN:
		if (!tally->count || value < tally->value)
			tally->value = value;
		break;
	case AGG_MAX:
		if (!tally->count || value > tally->value)
			tally->value = value;
		break;
	case AGG_STDDEV:
		tally->total_of_squares =
			int128_add(tally->total_of_squares, int128_product(value, value));
		__attribute__((fallthrough));
	case AGG_AVG:
		tally->total = int128_add(tally->total, int128_of(value));
		break;
	default:
		break;
	}
	add_wrapping(&tally->count, count);
}

void tally_combine(enum aggregating_function function, struct tally *into,
		   const struct tally *from);
/* Before normalize(). */
int64_t tally_result(enum aggregating_function function, const struct tally *tally);
/* As D spells it. */
const char *aggregating_function_name(enum aggregating_function function);
