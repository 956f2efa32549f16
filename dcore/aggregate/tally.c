#include "dcore/aggregate/tally.h"

void tally_combine(enum aggregating_function function, struct tally *into, const struct tally *from)
{
	if (function == AGG_AVG || function == AGG_STDDEV) {
		into->count += from->count;
		into->total = int128_add(into->total, from->total);
		into->total_of_squares = int128_add(into->total_of_squares, from->total_of_squares);
	} else if (from->count || function == AGG_SUM) {
		/* The kernel may show a sum a moment after its count. */
		tally_add(function, into, from->value, from->count);
	}
}

static uint64_t square_root(struct int128 square)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1) {
		struct int128 trial = int128_of_unsigned(root | bit);

		if (int128_compare_unsigned(int128_multiply(trial, trial), square) <= 0)
			root |= bit;
	}
	return root;
}

/*
 * Rounds once, at the end. Squaring a rounded mean, as DTrace does, gives an error that grows with
 * the mean: 31622 for 1000000000 and 1000000001.
 */
static struct int128 variance_of(const struct tally *tally)
{
	int64_t count = tally->count, rest;
	struct int128 mean = int128_divide(tally->total, count, &rest);
	/* Of the distances from the rounded mean. It is right even where a term has wrapped. */
	struct int128 squares =
		int128_subtract(tally->total_of_squares,
				int128_multiply(mean, int128_add(tally->total, int128_of(rest))));
	struct int128 excess = int128_divide(
		int128_add(int128_product(rest, rest), int128_of(count - 1)), count, NULL);

	return int128_divide_unsigned(int128_subtract(squares, excess), count, NULL);
}

int64_t tally_result(enum aggregating_function function, const struct tally *tally)
{
	if (function == AGG_SUM)
		return tally->value;
	if (function == AGG_COUNT || !tally->count)
		return tally->count;
	if (function == AGG_AVG)
		return (int64_t)int128_divide(tally->total, tally->count, NULL).low;
	return function == AGG_STDDEV ? (int64_t)square_root(variance_of(tally)) : tally->value;
}

const char *aggregating_function_name(enum aggregating_function function)
{
	static const char *const names[] = {
		[AGG_COUNT] = "count",
		[AGG_SUM] = "sum",
		[AGG_MIN] = "min",
		[AGG_MAX] = "max",
		[AGG_AVG] = "avg",
		[AGG_STDDEV] = "stddev",
		[AGG_QUANTIZE] = "quantize",
		[AGG_LQUANTIZE] = "lquantize",
		[AGG_LLQUANTIZE] = "llquantize",
	};

	return names[function];
}
