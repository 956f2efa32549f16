#include "dcore/aggregate/aggregate.h"

#include "dcore/aggregate/key.h"

enum {
	ENTRIES_PER_ROW = 8,
	MISSES_PER_FITTING = 256,
	ROW_OVERHEAD = 64 /* about what the table and sorting add to a row */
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
		return sizeof(struct distribution);
	}
}

void aggregate_init(struct aggregate *aggregate, struct arena *arena,
		    const struct aggregation *definition, int64_t *room)
{
	*aggregate = (struct aggregate){ .definition = definition, .divisor = 1 };
	aggregate->room = room;
	histogram_init(&aggregate->histogram, arena, definition);
	aggregate->rows = (struct table){ .value_size = tally_size(aggregate), .is_packed = true };
}

static void forget_recent_rows(struct aggregate *aggregate)
{
	free(aggregate->recent);
	aggregate->recent = NULL;
}

void aggregate_free(struct aggregate *aggregate)
{
	struct tally *tally;

	if (aggregate->histogram.bucket_count)
		table_each(tally, &aggregate->rows)
			tally_free(&aggregate->histogram, tally);
	forget_recent_rows(aggregate);
	table_free(&aggregate->rows);
}

/* A distribution pays for all its buckets at once, so a row that exists never drops a value. */
static int64_t row_cost(const struct aggregate *aggregate, size_t key_size)
{
	size_t buckets_size = aggregate->histogram.bucket_count * sizeof(int64_t);

	return ROW_OVERHEAD + (buckets_size ?: aggregate->rows.value_size) + key_size;
}

struct tally *aggregate_row(struct aggregate *aggregate, const void *key, size_t key_size)
{
	struct tally *tally = table_find(&aggregate->rows, key, key_size);

	if (tally || *aggregate->room < row_cost(aggregate, key_size))
		return tally;
	*aggregate->room -= row_cost(aggregate, key_size);
	return table_insert(&aggregate->rows, key, key_size, NULL);
}

/* Keys that share an entry evict each other, so there are several entries for each row. */
static void fit_recent_rows(struct aggregate *aggregate)
{
	unsigned bits = LEAST_RECENT_BITS;

	while (bits < MOST_RECENT_BITS && aggregate->rows.count > (1U << bits) / ENTRIES_PER_ROW)
		bits++;
	/* With more rows than entries only bursts are caught, and a small cache does that. */
	if (aggregate->rows.count > 1U << bits)
		bits = LEAST_RECENT_BITS;
	aggregate->misses = 0;
	if (aggregate->recent && bits == aggregate->recent_bits)
		return;
	free(aggregate->recent);
	aggregate->recent = xcalloc(1U << bits, sizeof(*aggregate->recent));
	aggregate->recent_bits = bits;
}

void aggregate_remember(struct aggregate *aggregate, struct key_parts key, struct tally *tally)
{
	/* The cache is larger than most aggregations, so it must first be missed. */
	if (++aggregate->misses == MISSES_PER_FITTING)
		fit_recent_rows(aggregate);
	if (!aggregate->recent)
		return;

	struct recent_row *row = &aggregate->recent[recent_row_index(&key, aggregate->recent_bits)];
	const char *packed = table_key(&aggregate->rows, tally, NULL);

	row->tally = tally;
	for (size_t i = 0; i < key.count; i++) {
		row->parts[i] = key.values[i];
		if (key.passing_texts >> i & 1)
			row->parts[i].text = key_part(aggregate->definition, packed, i);
	}
}

struct sifting {
	struct aggregate *aggregate;
	bool (*keeps)(const char *key, void *context);
	void *context;
};

static bool keep_or_release(void *tally, void *context)
{
	const struct sifting *sifting = context;
	struct aggregate *aggregate = sifting->aggregate;
	size_t key_size;

	if (sifting->keeps(table_key(&aggregate->rows, tally, &key_size), sifting->context))
		return true;
	*aggregate->room += row_cost(aggregate, key_size);
	tally_free(&aggregate->histogram, tally);
	return false;
}

void aggregate_keep(struct aggregate *aggregate, bool (*keeps)(const char *key, void *context),
		    void *context)
{
	forget_recent_rows(aggregate);
	table_keep(&aggregate->rows, keep_or_release,
		   &(struct sifting){ aggregate, keeps, context });
}

void aggregate_clear(struct aggregate *aggregate)
{
	void *tally;

	table_each(tally, &aggregate->rows) {
		if (aggregate->histogram.bucket_count)
			distribution_clear(tally);
		else
			memset(tally, 0, aggregate->rows.value_size);
	}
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
	if (aggregate->histogram.bucket_count)
		distribution_merge((struct distribution *)into, &aggregate->histogram,
				   (const struct distribution *)from);
	else
		tally_combine(aggregate->definition->function, into, from);
}

void tally_free(const struct histogram *histogram, struct tally *tally)
{
	if (histogram->bucket_count)
		distribution_free((struct distribution *)tally);
}
