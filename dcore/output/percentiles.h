/* percentiles.h - which bucket of a distribution holds a percentile, and which ones to show. */
#pragma once

#include "dcore/aggregate/histogram.h"
#include "dcore/options/options.h"

enum {
	ONE_PERCENT = 100,
	MOST_PERCENTILES = 16
};

struct percentile {
	char name[8];  /* "p99.9" */
	unsigned rank; /* in hundredths of a percent */
};

/* Those of -x percentiles, lowest first. Returns how many. */
size_t percentiles_chosen(const struct options *options, struct percentile out[MOST_PERCENTILES]);
/* The first bucket by which that share of the events has been reached. False with no events. */
bool percentile_bucket(const struct histogram *histogram, const int64_t *buckets, unsigned rank,
		       size_t *bucket);
