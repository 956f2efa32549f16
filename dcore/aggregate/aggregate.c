#include "dcore/aggregate/aggregate.h"

#include "dcore/aggregate/key.h"

enum {
	ROW_OVERHEAD = 64 /* about what the table and the allocator add to a row */
};

static size_t tally_size(const struct aggregate *aggregate)
{
	switch (aggregate->definition->function) {
	case AGG_COUNT:
	case AGG_SUM:
	case AGG_MIN:
	case AGG_MAX:
		return offsetof(struct tally, total);
	case AGG_AVG:
	case AGG_STDDEV:
		return sizeof(struct tally);
	default:
		return aggregate->histogram.bucket_count * sizeof(int64_t);
	}
}

void aggregate_init(struct aggregate *aggregate, struct arena *arena,
		    const struct aggregation *definition, int64_t *room)
{
	*aggregate = (struct aggregate){ .definition = definition, .divisor = 1 };
	aggregate->room = room;
	histogram_init(&aggregate->histogram, arena, definition);
	aggregate->rows.value_size = tally_size(aggregate);
}

static void forget_recent_rows(struct aggregate *aggregate)
{
	free(aggregate->recent);
	aggregate->recent = NULL;
}

void aggregate_free(struct aggregate *aggregate)
{
	forget_recent_rows(aggregate);
	table_free(&aggregate->rows);
}

static int64_t row_cost(const struct aggregate *aggregate, size_t key_size)
{
	return ROW_OVERHEAD + aggregate->rows.value_size + key_size;
}

struct tally *aggregate_row(struct aggregate *aggregate, const void *key, size_t key_size)
{
	struct tally *tally = table_find(&aggregate->rows, key, key_size);

	if (tally || *aggregate->room < row_cost(aggregate, key_size))
		return tally;
	*aggregate->room -= row_cost(aggregate, key_size);
	return table_insert(&aggregate->rows, key, key_size, NULL);
}

void aggregate_remember(struct aggregate *aggregate, struct key_parts key, struct tally *tally)
{
	/* The cache is larger than most aggregations. */
	if (!aggregate->recent && ++aggregate->misses < 1 << RECENT_ROW_BITS)
		return;
	if (!aggregate->recent)
		aggregate->recent = xcalloc(1 << RECENT_ROW_BITS, sizeof(*aggregate->recent));

	struct recent_row *row = &aggregate->recent[recent_row_index(&key)];
	const char *part = table_key(&aggregate->rows, tally, NULL);

	row->tally = tally;
	for (size_t i = 0; i < key.count; i++) {
		row->parts[i] = key.values[i];
		if (key.passing_texts >> i & 1)
			row->parts[i].text = part;
		part += key_part_size(aggregate->definition->key_types[i], part);
	}
}

void aggregate_remove(struct aggregate *aggregate, struct tally *tally)
{
	size_t key_size;

	table_key(&aggregate->rows, tally, &key_size);
	*aggregate->room += row_cost(aggregate, key_size);
	forget_recent_rows(aggregate);
	table_remove(&aggregate->rows, tally);
}

void aggregate_clear(struct aggregate *aggregate)
{
	void *tally;

	table_each(tally, &aggregate->rows)
		memset(tally, 0, aggregate->rows.value_size);
	aggregate->is_incomplete = false;
}

bool aggregate_add_many(struct aggregate *aggregate, const void *key, size_t key_size,
			struct int128 value, int64_t count)
{
	struct tally *tally = aggregate_row(aggregate, key, key_size);

	if (!tally)
		return false;
	aggregate_add(aggregate, tally, (int64_t)value.low, count);
	if (aggregate->definition->function == AGG_AVG)
		tally->total = int128_add(tally->total,
					  int128_subtract(value, int128_of((int64_t)value.low)));
	return true;
}

void tally_merge(const struct aggregate *aggregate, struct tally *into, const struct tally *from)
{
	if (!aggregate->histogram.bucket_count)
		tally_combine(aggregate->definition->function, into, from);
	for (size_t i = 0; i < aggregate->histogram.bucket_count; i++)
		add_wrapping((int64_t *)into + i, ((const int64_t *)from)[i]);
}
