#include "dcore/aggregate/tally.h"

void tally_combine(enum aggregating_function function, struct tally *into, const struct tally *from)
{
	if (function == AGG_AVG || function == AGG_STDDEV) {
		into->count += from->count;
		into->total += from->total;
		into->total_of_squares += from->total_of_squares;
	} else if (from->count || function == AGG_SUM) {
		/* The kernel may show a sum a moment after its count. */
		tally_add(function, into, from->value, from->count);
	}
}

static uint64_t square_root(unsigned __int128 square)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

/*
 * Rounds once, at the end. Squaring a rounded mean, as DTrace does, gives an error that grows with
 * the mean: 31622 for 1000000000 and 1000000001.
 */
static unsigned __int128 variance_of(const struct tally *tally)
{
	__int128 mean = tally->total / tally->count, rest = tally->total % tally->count;
	/* Of the distances from the rounded mean. It is right even where a term has wrapped. */
	unsigned __int128 squares =
		tally->total_of_squares - (unsigned __int128)mean * (tally->total + rest);

	return (squares - (rest * rest + tally->count - 1) / tally->count) / tally->count;
}

int64_t tally_result(enum aggregating_function function, const struct tally *tally)
{
	if (function == AGG_SUM)
		return tally->value;
	if (function == AGG_COUNT || !tally->count)
		return tally->count;
	if (function == AGG_AVG)
		return (int64_t)(tally->total / tally->count);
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
