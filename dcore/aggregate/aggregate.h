/* aggregate.h - the rows of one aggregation while they are being counted. */
#pragma once

#include "dcore/aggregate/histogram.h"
#include "dcore/aggregate/tally.h"
#include "dcore/base/table.h"

struct aggregate {
	const struct aggregation *definition;
	struct histogram histogram;
	struct table rows;     /* from keys to tallies */
	int64_t *room;	       /* what is left of aggsize, for all aggregations */
	int64_t divisor;       /* set by normalize() */
	uint64_t refreshed_at; /* the firing that last brought in the kernel's part */
	bool was_printed;
};

void aggregate_init(struct aggregate *aggregate, struct arena *arena,
		    const struct aggregation *definition, int64_t *room);
void aggregate_free(struct aggregate *aggregate);
/* Adds `count` events; for sum and avg, `value` is their total. Fails if there is no room. */
bool aggregate_add(struct aggregate *aggregate, const void *key, size_t key_size, int64_t value,
		   int64_t count);
/* The same, for a total that may be too large for 64 bits. */
bool aggregate_add_many(struct aggregate *aggregate, const void *key, size_t key_size,
			__int128 value, int64_t count);
void aggregate_remove(struct aggregate *aggregate, struct tally *tally);
/* Zeroes the values and keeps the keys. */
void aggregate_clear(struct aggregate *aggregate);

void tally_merge(const struct aggregate *aggregate, struct tally *into, const struct tally *from);
