/* order.c - sorts a snapshot's rows as DTrace does. */
#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/aggregate/snapshot.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A distribution ranks by the total of its values, and then by how many of them were zero. */
struct rank {
	struct int128 total;
	int64_t zeros;
};

struct ranked_row {
	struct snapshot_row row;
	const struct rank *ranks; /* for each column */
};

/* What decides most comparisons without a look at the row. Each is 0 where it cannot. */
struct digest {
	int64_t value;
	uint64_t key;
	const struct ranked_row *row;
};

struct sorting {
	const struct aggregation_snapshot *snapshot;
	struct row_order order;
};

static struct int128 weight_of(struct bucket_label label)
{
	switch (label.kind) {
	case BUCKET_BELOW:
		return int128_subtract(int128_of(label.value), int128_of(1));
	case BUCKET_NEAR_ZERO:
		return int128_of(0);
	default:
		return int128_of(label.value);
	}
}

static struct rank rank_of(const struct histogram *histogram, const struct snapshot_cell *cell)
{
	struct rank rank = { .total = int128_of(cell->value) };

	for (size_t i = 0; i < histogram->bucket_count; i++) {
		if (!cell->buckets[i])
			continue;

		struct int128 weight = weight_of(histogram_label(histogram, i));

		rank.total = int128_add(rank.total,
					int128_multiply(weight, int128_of(cell->buckets[i])));
		if (int128_is_zero(weight))
			rank.zeros = cell->buckets[i];
	}
	return rank;
}

static int compare_stacks(const struct call_stack *a, const struct call_stack *b)
{
	for (size_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->frames[i] != b->frames[i])
			return COMPARE(a->frames[i], b->frames[i]);
	return COMPARE(a->depth, b->depth) ?: COMPARE(a->address_space, b->address_space);
}

static int compare_key_parts(const struct datum *a, const struct datum *b)
{
	/* DTrace orders integer keys as unsigned, whatever their type. */
	if (type_is_scalar(a->type))
		return COMPARE((uint64_t)a->integer, (uint64_t)b->integer);
	if (type_has_frames(a->type))
		return compare_stacks(a->stack, b->stack);
	return memcmp(a->bytes, b->bytes, MIN(a->size, b->size));
}

static int compare_keys(const struct sorting *sorting, const struct ranked_row *a,
			const struct ranked_row *b)
{
	size_t count = sorting->snapshot->key_count;
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		size_t key = (sorting->order.first_key + i) % count;

		result = compare_key_parts(&a->row.keys[key], &b->row.keys[key]);
	}
	return result;
}

static int compare_values(const struct sorting *sorting, const struct ranked_row *a,
			  const struct ranked_row *b)
{
	size_t count = sorting->snapshot->column_count;
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		size_t column = (sorting->order.first_column + i) % count;
		const struct rank *left = &a->ranks[column], *right = &b->ranks[column];

		result = int128_compare(left->total, right->total)
				 ?: COMPARE(left->zeros, right->zeros);
	}
	return result;
}

static int compare_rows(const struct sorting *sorting, const struct ranked_row *a,
			const struct ranked_row *b)
{
	return (sorting->order.by_key ? 0 : compare_values(sorting, a, b))
		       ?: compare_keys(sorting, a, b);
}

static int compare_digests(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;
	const struct digest *a = left, *b = right;
	int result = COMPARE(a->value, b->value) ?: COMPARE(a->key, b->key);

	if (!result)
		result = compare_rows(sorting, a->row, b->row);
	return sorting->order.reversed ? COMPARE(0, result) : result;
}

static uint64_t start_of_key(const struct datum *part)
{
	uint64_t start = 0;

	if (type_is_scalar(part->type))
		return part->integer;
	if (part->type->kind == TYPE_STRING)
		memcpy(&start, part->text, MIN(part->size, sizeof(start)));
	return be64toh(start);
}

static struct digest digest_of(const struct sorting *sorting, const struct ranked_row *row)
{
	const struct aggregation_snapshot *snapshot = sorting->snapshot;
	struct digest digest = { .row = row };

	if (!sorting->order.by_key) {
		digest.value = row->row.cells[sorting->order.first_column].value;
		if (snapshot->column_count > 1 || snapshot->columns->histogram->bucket_count)
			return digest;
	}
	if (snapshot->key_count)
		digest.key = start_of_key(&row->row.keys[sorting->order.first_key]);
	return digest;
}

void snapshot_sort(struct aggregation_snapshot *snapshot, struct row_order order)
{
	size_t columns = snapshot->column_count;
	autofree struct ranked_row *rows = xcalloc(snapshot->row_count, sizeof(*rows));
	autofree struct rank *ranks = xcalloc(snapshot->row_count * columns, sizeof(*ranks));

	if (order.first_key >= snapshot->key_count)
		order.first_key = 0;
	if (order.first_column >= columns)
		order.first_column = 0;

	autofree struct digest *digests = xcalloc(snapshot->row_count, sizeof(*digests));
	struct sorting sorting = { snapshot, order };

	for (size_t i = 0; i < snapshot->row_count; i++) {
		rows[i] = (struct ranked_row){ snapshot->rows[i], &ranks[i * columns] };
		for (size_t j = 0; j < columns; j++)
			ranks[i * columns + j] =
				rank_of(snapshot->columns[j].histogram, &rows[i].row.cells[j]);
		digests[i] = digest_of(&sorting, &rows[i]);
	}
	qsort_r(digests, snapshot->row_count, sizeof(*digests), compare_digests, &sorting);
	for (size_t i = 0; i < snapshot->row_count; i++)
		snapshot->rows[i] = digests[i].row->row;
}
