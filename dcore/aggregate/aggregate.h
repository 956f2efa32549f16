/* aggregate.h - the rows of one aggregation while they are being counted. */
#pragma once

#include "dcore/aggregate/distribution.h"
#include "dcore/aggregate/recent_rows.h"
#include "dcore/base/table.h"

struct aggregate {
	const struct aggregation *definition;
	struct histogram histogram;
	struct table rows;     /* from keys to tallies, or else to distributions */
	int64_t *room;	       /* what is left of aggsize, for all aggregations */
	int64_t divisor;       /* set by normalize() */
	uint64_t refreshed_at; /* the firing that last brought in the kernel's part */
	bool was_printed;
	bool is_incomplete;	   /* it may lack firings, since it was last cleared */
	struct recent_row *recent; /* NULL until it has been used for a while */
	unsigned recent_bits;	   /* of an index into that */
	unsigned misses;	   /* since its size was last chosen */
};

void aggregate_init(struct aggregate *aggregate, struct arena *arena,
		    const struct aggregation *definition, int64_t *room);
void aggregate_free(struct aggregate *aggregate);
/* The key's row, which is made if it is new. NULL if there is no room for that. */
struct tally *aggregate_row(struct aggregate *aggregate, const void *key, size_t key_size);
/* Lets aggregate_recall() find the key's row, for a while. */
void aggregate_remember(struct aggregate *aggregate, struct key_parts key, struct tally *tally);

static inline struct tally *aggregate_recall(const struct aggregate *aggregate,
					     const struct key_parts *key)
{
	if (!aggregate->recent)
		return NULL;

	const struct recent_row *row =
		&aggregate->recent[recent_row_index(key, aggregate->recent_bits)];

	return recent_row_has_key(row, key) ? row->tally : NULL;
}

/* Adds `count` events to a row; for sum and avg, `value` is their total. */
static inline void aggregate_add(const struct aggregate *aggregate, struct tally *tally,
				 int64_t value, int64_t count)
{
	if (aggregate->histogram.bucket_count)
		distribution_add((struct distribution *)tally, &aggregate->histogram,
				 histogram_bucket_of(&aggregate->histogram, value), count);
	else
		tally_add(aggregate->definition->function, tally, value, count);
}

/* The same by key, for a total that may be too large for 64 bits. Fails if there is no room. */
bool aggregate_add_many(struct aggregate *aggregate, const void *key, size_t key_size,
			struct int128 value, int64_t count);
/* Removes each row whose key `keeps` rejects. The others move. */
void aggregate_keep(struct aggregate *aggregate, bool (*keeps)(const char *key, void *context),
		    void *context);
/* Zeroes the values and keeps the keys. */
void aggregate_clear(struct aggregate *aggregate);

/* `into` may start as zeros, and then needs tally_free(). */
void tally_merge(const struct aggregate *aggregate, struct tally *into, const struct tally *from);
void tally_free(const struct histogram *histogram, struct tally *tally);
