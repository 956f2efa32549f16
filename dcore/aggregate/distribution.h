/*
 * distribution.h - the counts of one row of quantize(), lquantize() or llquantize().
 *
 * Most rows use a few neighbouring buckets out of very many, so only a window of them is kept.
 */
#pragma once

#include <stdalign.h>

#include "dcore/aggregate/histogram.h"
#include "dcore/aggregate/tally.h"

/* All zeros is empty. It stands in for a tally, and is aligned as one. */
struct distribution {
	alignas(int64_t) int64_t *counts; /* of the buckets from `first`; on the heap */
	uint32_t first, width;
};

void distribution_widen(struct distribution *distribution, const struct histogram *histogram,
			size_t bucket);

static inline void distribution_add(struct distribution *distribution,
				    const struct histogram *histogram, size_t bucket, int64_t count)
{
	if (bucket - distribution->first >= distribution->width)
		distribution_widen(distribution, histogram, bucket);
	add_wrapping(&distribution->counts[bucket - distribution->first], count);
}

void distribution_merge(struct distribution *into, const struct histogram *histogram,
			const struct distribution *from);
void distribution_clear(struct distribution *distribution);
/* Writes the count of every bucket of the histogram. */
void distribution_spread(const struct distribution *distribution, const struct histogram *histogram,
			 int64_t *buckets);
