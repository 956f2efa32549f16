/*
 * snapshot.h - aggregations as a printer or a view sees them: sorted rows of typed keys and values.
 *
 * Rows whose stacks or symbols have the same names are one row. A snapshot points into the
 * aggregations, which must not change until it is freed.
 */
#pragma once

#include "dcore/aggregate/histogram.h"
#include "dcore/aggregate/tally.h"
#include "dcore/format/datum.h"

struct aggregate;

struct snapshot_column {
	const struct aggregation *aggregation; /* its name, function, key types and key names */
	const struct histogram *histogram;
	int64_t divisor; /* from normalize(); see snapshot_normalized() */
	bool is_incomplete;
};

/* Zeros, where the column's aggregation lacks the row's key. */
struct snapshot_cell {
	int64_t value;
	const int64_t *buckets; /* of a distribution, in place of the value; otherwise NULL */
};

struct snapshot_row {
	const struct datum *keys;
	const struct snapshot_cell *cells; /* one for each column */
};

struct aggregation_snapshot {
	struct snapshot_column *columns; /* several for printa(@a, @b), joined on their keys */
	size_t column_count;
	size_t key_count;
	size_t row_count;
	struct snapshot_store *store;
};

/* Smallest first, as the aggsort options describe. All zeros is by value and then by key. */
struct row_order {
	bool by_key, reversed;
	size_t first_key, first_column;
};

struct aggregation_snapshot *snapshot_take(const struct aggregate *const *aggregates, size_t count,
					   struct host *host, struct row_order order);
/* Unpacks a row, which lasts until the next call. */
const struct snapshot_row *snapshot_row(const struct aggregation_snapshot *snapshot, size_t index);
/* A row's key, as key.h packs it. */
const char *snapshot_key(const struct aggregation_snapshot *snapshot, size_t index);
void snapshot_free(struct aggregation_snapshot *snapshot);
/* A value or a bucket's count, as it is printed. */
int64_t snapshot_normalized(const struct snapshot_column *column, int64_t amount);
