/* order.h - sorts rows as DTrace does, without unpacking them. */
#pragma once

#include "dcore/aggregate/snapshot.h"
#include "dcore/base/radix_sort.h"

/* Where things are in a row. */
struct row_shape {
	const struct snapshot_column *columns;
	size_t column_count;
	const size_t *tally_offsets; /* for each column */
	size_t key_offset;
};

/* Each item's subject is a row, and no two have the same key. */
void order_rows(struct sort_item *rows, size_t count, const struct row_shape *shape,
		struct row_order order);
