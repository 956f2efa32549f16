#include "dcore/aggregate/snapshot.h"

#include "dcore/aggregate/aggregate.h"
#include "dcore/aggregate/key.h"

/* The rows, of one aggregation or several, whose keys print alike. */
struct group {
	const struct datum *keys;
	struct tally *tallies[]; /* for each column; NULL where it has no such row */
};

struct grouping {
	struct table groups; /* by key_identify() */
	struct arena *arena;
	struct host *host;
	struct strbuf identity;
};

static struct group *group_of(struct grouping *grouping, const struct aggregate *aggregate,
			      const struct tally *tally)
{
	const char *key = table_key(&aggregate->rows, tally, NULL);
	struct strbuf *identity = &grouping->identity;

	strbuf_truncate(identity, 0);
	key_identify(identity, grouping->host, aggregate->definition, key);

	struct group *group =
		table_insert(&grouping->groups, strbuf_text(identity), identity->length, NULL);

	if (!group->keys)
		group->keys = key_decode(grouping->arena, aggregate->definition, key);
	return group;
}

static void group_rows(struct grouping *grouping, const struct aggregate *aggregate, size_t column)
{
	const struct tally *tally;

	table_each(tally, &aggregate->rows) {
		struct tally **merged = &group_of(grouping, aggregate, tally)->tallies[column];

		if (*merged)
			tally_merge(aggregate, *merged, tally);
		else
			*merged = arena_copy(grouping->arena, tally, aggregate->rows.value_size);
	}
}

static struct snapshot_cell cell_of(struct arena *arena, const struct aggregate *aggregate,
				    const struct tally *tally)
{
	if (!tally)
		tally = arena_alloc(arena, aggregate->rows.value_size);
	if (aggregate->histogram.bucket_count)
		return (struct snapshot_cell){ .buckets = (const int64_t *)tally };
	return (struct snapshot_cell){ .value =
					       tally_result(aggregate->definition->function, tally),
				       .tally = tally };
}

static void add_row(struct aggregation_snapshot *snapshot,
		    const struct aggregate *const *aggregates, const struct datum *keys,
		    struct tally *const *tallies)
{
	struct snapshot_cell *cells =
		arena_array(&snapshot->arena, struct snapshot_cell, snapshot->column_count);

	for (size_t i = 0; i < snapshot->column_count; i++)
		cells[i] = cell_of(&snapshot->arena, aggregates[i], tallies[i]);
	snapshot->rows[snapshot->row_count++] = (struct snapshot_row){ keys, cells };
}

static void add_grouped_rows(struct aggregation_snapshot *snapshot,
			     const struct aggregate *const *aggregates, struct host *host)
{
	struct grouping grouping = {
		.groups.value_size =
			sizeof(struct group) + snapshot->column_count * sizeof(struct tally *),
		.arena = &snapshot->arena,
		.host = host,
	};
	const struct group *group;

	for (size_t i = 0; i < snapshot->column_count; i++)
		group_rows(&grouping, aggregates[i], i);
	snapshot->rows = arena_array(&snapshot->arena, struct snapshot_row, grouping.groups.count);
	table_each(group, &grouping.groups)
		add_row(snapshot, aggregates, group->keys, group->tallies);
	table_free(&grouping.groups);
	strbuf_free(&grouping.identity);
}

static void add_distinct_rows(struct aggregation_snapshot *snapshot,
			      const struct aggregate *aggregate)
{
	const struct table *rows = &aggregate->rows;
	struct arena *arena = &snapshot->arena;
	const struct tally *tally;

	snapshot->rows = arena_array(arena, struct snapshot_row, rows->count);
	table_each(tally, rows)
		add_row(snapshot, &aggregate,
			key_decode(arena, aggregate->definition, table_key(rows, tally, NULL)),
			&(struct tally *){ arena_copy(arena, tally, rows->value_size) });
}

static bool has_frames_in_key(const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->key_count; i++)
		if (type_has_frames(aggregation->key_types[i]))
			return true;
	return false;
}

struct aggregation_snapshot *snapshot_take(const struct aggregate *const *aggregates, size_t count,
					   struct host *host, struct row_order order)
{
	struct aggregation_snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->columns = arena_array(&snapshot->arena, struct snapshot_column, count);
	snapshot->column_count = count;
	snapshot->key_count = aggregates[0]->definition->key_count;
	for (size_t i = 0; i < count; i++)
		snapshot->columns[i] = (struct snapshot_column){
			.aggregation = aggregates[i]->definition,
			.histogram = &aggregates[i]->histogram,
			.divisor = aggregates[i]->divisor,
			.is_incomplete = aggregates[i]->is_incomplete,
		};
	if (count > 1 || has_frames_in_key(aggregates[0]->definition))
		add_grouped_rows(snapshot, aggregates, host);
	else
		add_distinct_rows(snapshot, aggregates[0]);
	snapshot_sort(snapshot, order);
	return snapshot;
}

void snapshot_free(struct aggregation_snapshot *snapshot)
{
	arena_free(&snapshot->arena);
	free(snapshot);
}

int64_t snapshot_normalized(const struct snapshot_column *column, int64_t amount)
{
	return (int64_t)int128_divide(int128_of(amount), column->divisor, NULL).low;
}
