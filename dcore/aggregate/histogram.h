/* histogram.h - the buckets of quantize(), lquantize() and llquantize(), lowest first. */
#pragma once

#include "dcore/ir/ir.h"

enum {
	QUANTIZE_ZERO = 63, /* the bucket of 0 */
	QUANTIZE_BUCKETS = 2 * QUANTIZE_ZERO + 1,
};

struct histogram {
	const struct aggregation *aggregation;
	size_t bucket_count; /* 0 unless the aggregation is a distribution */
	/* Of llquantize: where each positive bucket starts. The negative ones mirror them. */
	const int64_t *edges;
	size_t edge_count;
};

static inline bool aggregation_is_distribution(const struct aggregation *aggregation)
{
	enum aggregating_function function = aggregation->function;

	return function == AGG_QUANTIZE || function == AGG_LQUANTIZE || function == AGG_LLQUANTIZE;
}

/* How the values in a bucket relate to its label. */
enum bucket_kind {
	BUCKET_FROM,	  /* from it to the next label, which for a log scale is away from 0 */
	BUCKET_BELOW,	  /* < */
	BUCKET_AT_MOST,	  /* <= */
	BUCKET_AT_LEAST,  /* >= */
	BUCKET_NEAR_ZERO, /* abs() < */
};

struct bucket_label {
	enum bucket_kind kind;
	int64_t value;
};

void histogram_init(struct histogram *histogram, struct arena *arena,
		    const struct aggregation *aggregation);
size_t histogram_search(const struct histogram *histogram, int64_t value);

/* The usual case needs no call. */
static inline size_t histogram_bucket_of(const struct histogram *histogram, int64_t value)
{
	if (value > 0 && histogram->aggregation->function == AGG_QUANTIZE)
		return QUANTIZE_ZERO + 64 - __builtin_clzll(value);
	return histogram_search(histogram, value);
}

struct bucket_label histogram_label(const struct histogram *histogram, size_t bucket);
/* The least and the greatest value that fall in a bucket. */
int64_t histogram_lowest(const struct histogram *histogram, size_t bucket);
int64_t histogram_highest(const struct histogram *histogram, size_t bucket);
