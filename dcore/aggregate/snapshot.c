#include "dcore/aggregate/snapshot.h"

#include <sys/param.h>

#include "dcore/aggregate/aggregate.h"
#include "dcore/aggregate/key.h"
#include "dcore/aggregate/order.h"
#include "dcore/base/huge.h"

enum {
	ROWS_AHEAD = 8 /* how many cache misses overlap */
};

/* A row is an entry of the one aggregation's own table, or else of `joined`. */
struct snapshot_store {
	struct arena arena;
	struct sort_item *rows;
	struct row_shape shape;
	struct table joined;
	/* The row that was last unpacked: */
	struct snapshot_row row;
	struct datum *keys;
	struct snapshot_cell *cells;
	int64_t **buckets; /* for each column */
	struct arena key_arena;
};

/* The rows, of one aggregation or several, whose keys print alike. */
struct joined_row {
	const struct aggregation *owner; /* the first with the key, whose types it is printed by */
	int64_t tallies[];		 /* of each column in turn */
};

struct joining {
	struct table *rows;
	struct table by_identity; /* from key_identify() to a row */
	struct strbuf identity;
	struct host *host;
};

static struct joined_row *joined_row_of(struct joining *joining, const struct aggregate *aggregate,
					const struct tally *tally)
{
	size_t size;
	const char *key = table_key(&aggregate->rows, tally, &size);
	struct strbuf *identity = &joining->identity;

	if (!key_has_frames(aggregate->definition))
		return table_insert(joining->rows, key, size, NULL);
	strbuf_truncate(identity, 0);
	key_identify(identity, joining->host, aggregate->definition, key);

	struct joined_row **row =
		table_insert(&joining->by_identity, strbuf_text(identity), identity->length, NULL);

	if (!*row)
		*row = table_insert(joining->rows, key, size, NULL);
	return *row;
}

static struct tally *tally_in(const struct snapshot_store *store, const void *row, size_t column)
{
	return (struct tally *)((const char *)row + store->shape.tally_offsets[column]);
}

static void join(struct snapshot_store *store, const struct aggregate *const *aggregates,
		 struct host *host)
{
	struct joining joining = {
		.rows = &store->joined,
		.by_identity = { .value_size = sizeof(struct joined_row *), .is_packed = true },
		.host = host,
	};
	const struct tally *tally;
	size_t most_rows = 0;

	for (size_t i = 0; i < store->shape.column_count; i++)
		most_rows += aggregates[i]->rows.count;
	store->joined = (struct table){ .value_size = store->shape.key_offset, .is_packed = true };
	table_reserve(&store->joined, most_rows);
	for (size_t i = 0; i < store->shape.column_count; i++) {
		table_each(tally, &aggregates[i]->rows) {
			struct joined_row *row = joined_row_of(&joining, aggregates[i], tally);

			row->owner = row->owner ?: aggregates[i]->definition;
			tally_merge(aggregates[i], tally_in(store, row, i), tally);
		}
	}
	table_free(&joining.by_identity);
	strbuf_free(&joining.identity);
}

/* The first tally is at `offset` in a row. */
static struct aggregation_snapshot *create(const struct aggregate *const *aggregates, size_t count,
					   size_t offset)
{
	struct snapshot_store *store = xcalloc(1, sizeof(*store));
	struct arena *arena = &store->arena;
	struct aggregation_snapshot *snapshot = arena_new(arena, struct aggregation_snapshot);
	size_t *offsets = arena_array(arena, size_t, count);

	*snapshot = (struct aggregation_snapshot){
		.columns = arena_array(arena, struct snapshot_column, count),
		.column_count = count,
		.key_count = aggregates[0]->definition->key_count,
		.store = store,
	};
	store->row.keys = store->keys = arena_array(arena, struct datum, snapshot->key_count);
	store->row.cells = store->cells = arena_array(arena, struct snapshot_cell, count);
	store->buckets = arena_array(arena, int64_t *, count);
	for (size_t i = 0; i < count; i++) {
		const struct aggregate *aggregate = aggregates[i];

		snapshot->columns[i] = (struct snapshot_column){
			.aggregation = aggregate->definition,
			.histogram = &aggregate->histogram,
			.divisor = aggregate->divisor,
			.is_incomplete = aggregate->is_incomplete,
		};
		store->buckets[i] = arena_array(arena, int64_t, aggregate->histogram.bucket_count);
		offsets[i] = offset;
		offset += aggregate->rows.value_size;
	}
	store->shape =
		(struct row_shape){ snapshot->columns, count, offsets, .key_offset = offset };
	return snapshot;
}

struct aggregation_snapshot *snapshot_take(const struct aggregate *const *aggregates, size_t count,
					   struct host *host, struct row_order order)
{
	bool needs_joining = count > 1 || key_has_frames(aggregates[0]->definition);
	struct aggregation_snapshot *snapshot =
		create(aggregates, count, needs_joining ? offsetof(struct joined_row, tallies) : 0);
	struct snapshot_store *store = snapshot->store;
	const struct table *rows = needs_joining ? &store->joined : &aggregates[0]->rows;
	const void *row;

	if (needs_joining)
		join(store, aggregates, host);
	store->rows = huge_calloc(rows->count, sizeof(*store->rows));
	table_each(row, rows)
		store->rows[snapshot->row_count++].subject = row;
	order_rows(store->rows, snapshot->row_count, &store->shape, order);
	return snapshot;
}

const char *snapshot_key(const struct aggregation_snapshot *snapshot, size_t index)
{
	const struct snapshot_store *store = snapshot->store;
	const char *later = store->rows[MIN(index + ROWS_AHEAD, snapshot->row_count - 1)].subject;

	__builtin_prefetch(later);
	__builtin_prefetch(later + store->shape.key_offset);
	return (const char *)store->rows[index].subject + store->shape.key_offset;
}

static struct snapshot_cell cell_of(const struct snapshot_column *column, const void *tally,
				    int64_t *buckets)
{
	if (!column->histogram->bucket_count)
		return (struct snapshot_cell){ .value = tally_result(column->aggregation->function,
								     tally) };
	distribution_spread(tally, column->histogram, buckets);
	return (struct snapshot_cell){ .buckets = buckets };
}

const struct snapshot_row *snapshot_row(const struct aggregation_snapshot *snapshot, size_t index)
{
	struct snapshot_store *store = snapshot->store;
	const void *row = store->rows[index].subject;
	const struct aggregation *owner = store->joined.count
						  ? ((const struct joined_row *)row)->owner
						  : snapshot->columns->aggregation;

	arena_free(&store->key_arena);
	key_decode(store->keys, &store->key_arena, owner, snapshot_key(snapshot, index));
	for (size_t i = 0; i < snapshot->column_count; i++)
		store->cells[i] =
			cell_of(&snapshot->columns[i], tally_in(store, row, i), store->buckets[i]);
	return &store->row;
}

void snapshot_free(struct aggregation_snapshot *snapshot)
{
	struct snapshot_store *store = snapshot->store;
	const void *row;

	for (size_t i = 0; i < snapshot->column_count; i++)
		if (snapshot->columns[i].histogram->bucket_count)
			table_each(row, &store->joined)
				tally_free(snapshot->columns[i].histogram, tally_in(store, row, i));
	table_free(&store->joined);
	free(store->rows);
	arena_free(&store->key_arena);
	arena_free(&store->arena);
	free(store);
}

int64_t snapshot_normalized(const struct snapshot_column *column, int64_t amount)
{
	if (column->divisor == 1)
		return amount;
	return (int64_t)int128_divide(int128_of(amount), column->divisor, NULL).low;
}
