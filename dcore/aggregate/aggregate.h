/* aggregate.h - the rows of one aggregation while they are being counted. */
#pragma once

#include "dcore/aggregate/histogram.h"
#include "dcore/base/table.h"

/* A row's state: as much of this as its function needs, or else buckets. All zeros is empty. */
struct tally {
	int64_t count;
	int64_t value; /* the sum, or the extreme */
	__int128 total;
	unsigned __int128 total_of_squares;
};

struct aggregate {
	const struct aggregation *definition;
	struct histogram histogram;
	struct table rows; /* from keys to tallies */
	int64_t *room;	   /* what is left of aggsize, for all aggregations */
	int64_t divisor;   /* set by normalize() */
	bool was_printed;
};

void aggregate_init(struct aggregate *aggregate, struct arena *arena,
		    const struct aggregation *definition, int64_t *room);
void aggregate_free(struct aggregate *aggregate);
/* Adds `count` events; for sum and avg, `value` is their total. Fails if there is no room. */
bool aggregate_add(struct aggregate *aggregate, const void *key, size_t key_size, int64_t value,
		   int64_t count);
void aggregate_remove(struct aggregate *aggregate, struct tally *tally);
/* Zeroes the values and keeps the keys. */
void aggregate_clear(struct aggregate *aggregate);

void tally_merge(const struct aggregate *aggregate, struct tally *into, const struct tally *from);
/* The result of any function but a distribution, before normalize(). */
int64_t tally_result(const struct aggregate *aggregate, const struct tally *tally);
