#include "dcore/aggregate/changes.h"

#include <string.h>
#include <sys/param.h>

/* A small aggsize is no reason to lose what trunc() has made room for. */
enum {
	LEAST_ROOM = 256 << 20
};

struct changes *changes_create(struct arena *arena, const struct aggregate *aggregates,
			       size_t count, int64_t aggsize)
{
	struct changes *changes = arena_new(arena, struct changes);

	changes->gains = arena_array(arena, struct gains, count);
	changes->count = count;
	changes->room = changes->limit = MAX(aggsize, LEAST_ROOM);
	for (size_t i = 0; i < count; i++) {
		struct aggregation *kept =
			arena_copy(arena, aggregates[i].definition, sizeof(*kept));

		if (aggregates[i].histogram.bucket_count)
			kept->function = AGG_AVG;
		aggregate_init(&changes->gains[i].rows, arena, kept, &changes->room);
		changes->gains[i].histogram = &aggregates[i].histogram;
	}
	return changes;
}

void changes_free(struct changes *changes)
{
	if (!changes)
		return;
	for (size_t i = 0; i < changes->count; i++)
		gains_free(&changes->gains[i]);
	strbuf_free(&changes->key);
}

static bool add_row(struct gains *gains, const void *key, size_t key_size, struct int128 value,
		    int64_t count)
{
	bool fits = aggregate_add_many(&gains->rows, key, key_size, value, count);

	gains->is_incomplete |= !fits;
	return fits;
}

bool changes_add(struct changes *changes, size_t index, const void *key, size_t key_size,
		 struct int128 value, int64_t count)
{
	struct gains *gains = &changes->gains[index];

	if (!gains->histogram->bucket_count)
		return add_row(gains, key, key_size, value, count);

	uint32_t bucket = histogram_bucket_of(gains->histogram, (int64_t)value.low);

	strbuf_truncate(&changes->key, 0);
	strbuf_add(&changes->key, key, key_size);
	strbuf_add(&changes->key, &bucket, sizeof(bucket));
	return add_row(gains, changes->key.bytes, changes->key.length,
		       int128_multiply(value, int128_of(count)), count);
}

size_t changes_take(struct changes *changes, struct gains *gains)
{
	size_t size = changes->limit - changes->room;

	for (size_t i = 0; i < changes->count; i++) {
		struct table *rows = &changes->gains[i].rows.rows;

		gains[i] = changes->gains[i];
		*rows = (struct table){ .value_size = rows->value_size, .is_packed = true };
	}
	changes->room = changes->limit;
	return size;
}

size_t gains_bucket(const struct gains *gains, const struct tally *row)
{
	size_t size;
	const char *key = table_key(&gains->rows.rows, row, &size);
	uint32_t bucket = 0;

	if (gains->histogram->bucket_count)
		memcpy(&bucket, key + size - sizeof(bucket), sizeof(bucket));
	return bucket;
}

void gains_free(struct gains *gains)
{
	aggregate_free(&gains->rows);
}
