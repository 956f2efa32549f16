/*
 * distribution.h - the counts of one row of quantize(), lquantize() or llquantize().
 *
 * Most rows use a few neighbouring buckets out of very many, so only a window of them is kept.
 */
#pragma once

#include "dcore/aggregate/histogram.h"
#include "dcore/aggregate/tally.h"

enum {
	NARROW_WINDOW = 2
};

/* All zeros is empty. It stands in for a tally. */
struct distribution {
	uint32_t first, width;
	union {
		int64_t narrow[NARROW_WINDOW];
		int64_t *wide; /* on the heap */
	};
};

/* Of the buckets from `first`. */
static inline int64_t *distribution_counts(const struct distribution *distribution)
{
	return distribution->width > NARROW_WINDOW ? distribution->wide
						   : (int64_t *)distribution->narrow;
}

void distribution_widen(struct distribution *distribution, const struct histogram *histogram,
			size_t bucket);

static inline void distribution_add(struct distribution *distribution,
				    const struct histogram *histogram, size_t bucket, int64_t count)
{
	if (bucket - distribution->first >= distribution->width)
		distribution_widen(distribution, histogram, bucket);
	add_wrapping(&distribution_counts(distribution)[bucket - distribution->first], count);
}

void distribution_merge(struct distribution *into, const struct histogram *histogram,
			const struct distribution *from);
void distribution_clear(struct distribution *distribution);
void distribution_free(struct distribution *distribution);
/* Writes the count of every bucket of the histogram. */
void distribution_spread(const struct distribution *distribution, const struct histogram *histogram,
			 int64_t *buckets);
