/* Snapshots and trunc() against a model that keeps whole rows in an array, and calls qsort(). */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/param.h>

#include "dcore/aggregate/key.h"
#include "dcore/aggregate/snapshot.h"
#include "dcore/aggregate/truncate.h"
#include "t/unit/page_builder.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum {
	ROUNDS = 400,
	RECALLS = 100000,
	MOST_KEYS = 3,
	MOST_COLUMNS = 3,
	MOST_UPDATES = 600,
	LONGEST_TEXT = 20,
	DEEPEST_STACK = 3,
	ROOM = 1 << 30
};

static const struct type key_types[] = {
	{ .kind = TYPE_INTEGER, .size = 8, .is_signed = true },
	{ .kind = TYPE_STRING },
	{ .kind = TYPE_STRUCT, .size = 8 },
	{ .kind = TYPE_STRUCT, .size = 11 },
	{ .kind = TYPE_USTACK },
};

struct plain_cell {
	struct tally tally;
	int64_t buckets[QUANTIZE_BUCKETS];
};

struct plain_row {
	const char *key;
	size_t key_size;
	struct datum parts[MOST_KEYS];
	struct plain_cell *cells;
};

struct trial {
	uint64_t seed;
	struct arena arena;
	const struct type *types[MOST_KEYS];
	const char *names[MOST_KEYS];
	size_t key_count, column_count, row_count;
	struct aggregation definitions[MOST_COLUMNS];
	struct aggregate aggregates[MOST_COLUMNS];
	struct plain_row rows[2 * MOST_UPDATES];
	struct row_order order;
	int64_t room;
	unsigned variety; /* the lower, the more ties */
	struct host host;
};

static size_t pick(struct trial *trial, size_t count)
{
	return next_random(&trial->seed) % count;
}

/* Small, so that many tie, or else of any magnitude and either sign. */
static int64_t pick_number(struct trial *trial)
{
	if (pick(trial, 8) >= trial->variety)
		return (int64_t)pick(trial, 3) - 1;

	uint64_t bits = (uint64_t)next_random(&trial->seed) << 32;

	bits |= next_random(&trial->seed);
	return (int64_t)bits >> pick(trial, 64);
}

static void add_key_part(struct trial *trial, struct strbuf *key, const struct type *type)
{
	if (type->kind == TYPE_INTEGER) {
		strbuf_add(key, &(int64_t){ pick_number(trial) }, sizeof(int64_t));
	} else if (type->kind == TYPE_USTACK) {
		struct call_stack stack = { .depth = pick(trial, DEEPEST_STACK + 1) };

		stack.address_space = stack.depth ? pick(trial, 2) : 0;
		strbuf_add(key, &stack, sizeof(stack));
		for (size_t i = 0; i < stack.depth; i++)
			strbuf_add(key, &(int64_t){ pick_number(trial) }, sizeof(int64_t));
	} else {
		bool is_text = type->kind == TYPE_STRING;

		for (size_t i = is_text ? pick(trial, LONGEST_TEXT) : type->size; i; i--)
			strbuf_putc(key, "a\1\377"[pick(trial, 16) > trial->variety
							   ? 0
							   : pick(trial, is_text ? 3 : 4)]);
		strbuf_add(key, "", is_text);
	}
}

/* No two stacks print alike. */
static struct symbol_name name_address(UNUSED struct host *host, uint64_t address_space,
				       UNUSED uint64_t address)
{
	return (struct symbol_name){ .module = address_space ? "one" : "zero" };
}

static void begin_trial(struct trial *trial, size_t column_count)
{
	trial->host.name_address = name_address;
	trial->room = ROOM;
	trial->variety = pick(trial, 9);
	trial->column_count = column_count;
	trial->key_count = pick(trial, MOST_KEYS + 1);
	for (size_t i = 0; i < trial->key_count; i++)
		trial->types[i] = &key_types[pick(trial, COUNT_OF(key_types))];
	for (size_t i = 0; i < column_count; i++) {
		static const enum aggregating_function functions[] = {
			AGG_COUNT, AGG_SUM,	 AGG_MIN,	AGG_MAX,
			AGG_AVG,   AGG_QUANTIZE, AGG_LQUANTIZE, AGG_STDDEV,
		};

		trial->definitions[i] = (struct aggregation){
			.function = functions[pick(trial, COUNT_OF(functions))],
			.key_types = trial->types,
			.key_names = trial->names,
			.key_count = trial->key_count,
			.low = -20,
			.high = 20,
			.step = 1,
		};
		aggregate_init(&trial->aggregates[i], &trial->arena, &trial->definitions[i],
			       &trial->room);
	}
}

static void end_trial(struct trial *trial)
{
	for (size_t i = 0; i < trial->column_count; i++) {
		aggregate_truncate(&trial->aggregates[i], &trial->host, 0);
		aggregate_free(&trial->aggregates[i]);
	}
	assert_int_equal(trial->room, ROOM);
	arena_free(&trial->arena);
}

static struct plain_row *pick_row(struct trial *trial)
{
	STRBUF(key);

	if (trial->row_count && pick(trial, 2))
		return &trial->rows[pick(trial, trial->row_count)];
	for (size_t i = 0; i < trial->key_count; i++)
		add_key_part(trial, &key, trial->types[i]);
	for (struct plain_row *row = trial->rows; row < trial->rows + trial->row_count; row++)
		if (row->key_size == key.length && !memcmp(row->key, strbuf_text(&key), key.length))
			return row;

	struct plain_row *row = &trial->rows[trial->row_count++];

	row->key = arena_copy(&trial->arena, key.bytes, key.length);
	row->key_size = key.length;
	row->cells = arena_array(&trial->arena, struct plain_cell, trial->column_count);
	key_decode(row->parts, &trial->arena, trial->definitions, row->key);
	return row;
}

static void update(struct trial *trial)
{
	for (size_t left = pick(trial, MOST_UPDATES); left; left--) {
		size_t column = pick(trial, trial->column_count);
		struct aggregate *aggregate = &trial->aggregates[column];
		struct plain_row *row = pick_row(trial);
		struct plain_cell *cell = &row->cells[column];
		bool has_buckets = aggregate->histogram.bucket_count;
		int64_t value = pick_number(trial), count = has_buckets ? pick_number(trial) : 1;

		aggregate_add(aggregate, aggregate_row(aggregate, row->key, row->key_size), value,
			      count);
		if (has_buckets)
			add_wrapping(
				&cell->buckets[histogram_bucket_of(&aggregate->histogram, value)],
				count);
		else
			tally_add(aggregate->definition->function, &cell->tally, value, count);
	}
}

static __int128 total_of(const struct aggregate *aggregate, const struct plain_cell *cell,
			 int64_t *zeros)
{
	unsigned __int128 total = 0;

	*zeros = 0;
	if (!aggregate->histogram.bucket_count)
		return tally_result(aggregate->definition->function, &cell->tally);
	for (size_t i = 0; i < aggregate->histogram.bucket_count; i++) {
		if (!cell->buckets[i])
			continue;

		struct bucket_label label = histogram_label(&aggregate->histogram, i);

		total += (__int128)(label.value - (label.kind == BUCKET_BELOW)) * cell->buckets[i];
		if (!label.value)
			*zeros = cell->buckets[i];
	}
	return (__int128)total;
}

static int compare_cells(const struct aggregate *aggregate, const struct plain_cell *a,
			 const struct plain_cell *b)
{
	int64_t a_zeros, b_zeros;
	__int128 a_total = total_of(aggregate, a, &a_zeros);
	__int128 b_total = total_of(aggregate, b, &b_zeros);

	return COMPARE(a_total, b_total) ?: COMPARE(a_zeros, b_zeros);
}

static int compare_parts(const struct datum *a, const struct datum *b)
{
	if (type_is_scalar(a->type))
		return COMPARE((uint64_t)a->integer, (uint64_t)b->integer);
	if (!type_has_frames(a->type))
		return memcmp(a->bytes, b->bytes, MIN(a->size, b->size));
	for (size_t i = 0; i < MIN(a->stack->depth, b->stack->depth); i++)
		if (a->stack->frames[i] != b->stack->frames[i])
			return COMPARE(a->stack->frames[i], b->stack->frames[i]);
	return COMPARE(a->stack->depth, b->stack->depth)
		       ?: COMPARE(a->stack->address_space, b->stack->address_space);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct trial *trial = context;
	const struct plain_row *a = left, *b = right;
	struct row_order order = trial->order;
	int result = 0;

	for (size_t i = 0; i < trial->column_count && !result && !order.by_key; i++) {
		size_t first = order.first_column < trial->column_count ? order.first_column : 0;
		size_t column = (first + i) % trial->column_count;

		result = compare_cells(&trial->aggregates[column], &a->cells[column],
				       &b->cells[column]);
	}
	for (size_t i = 0; i < trial->key_count && !result; i++) {
		size_t first = order.first_key < trial->key_count ? order.first_key : 0;
		size_t key = (first + i) % trial->key_count;

		result = compare_parts(&a->parts[key], &b->parts[key]);
	}
	return order.reversed ? COMPARE(0, result) : result;
}

static void sort_plainly(struct trial *trial, struct row_order order)
{
	trial->order = order;
	qsort_r(trial->rows, trial->row_count, sizeof(*trial->rows), compare_rows, trial);
}

static void check_row(const struct trial *trial, const struct snapshot_row *row,
		      const struct plain_row *expected)
{
	for (size_t i = 0; i < trial->key_count; i++)
		assert_int_equal(compare_parts(&row->keys[i], &expected->parts[i]), 0);
	for (size_t i = 0; i < trial->column_count; i++) {
		size_t buckets = trial->aggregates[i].histogram.bucket_count;
		const struct plain_cell *cell = &expected->cells[i];

		if (buckets)
			assert_int_equal(memcmp(row->cells[i].buckets, cell->buckets,
						buckets * sizeof(int64_t)),
					 0);
		else
			assert_int_equal(
				row->cells[i].value,
				tally_result(trial->definitions[i].function, &cell->tally));
	}
}

static void check_snapshot(struct trial *trial)
{
	const struct aggregate *aggregates[MOST_COLUMNS];
	struct row_order order;

	order.by_key = !pick(trial, 3);
	order.reversed = pick(trial, 2);
	order.first_key = pick(trial, MOST_KEYS + 1);
	order.first_column = pick(trial, MOST_COLUMNS + 1);
	for (size_t i = 0; i < MOST_COLUMNS; i++)
		aggregates[i] = &trial->aggregates[i];

	struct aggregation_snapshot *snapshot =
		snapshot_take(aggregates, trial->column_count, &trial->host, order);

	sort_plainly(trial, order);
	assert_int_equal(snapshot->row_count, trial->row_count);
	for (size_t i = 0; i < trial->row_count; i++)
		check_row(trial, snapshot_row(snapshot, i), &trial->rows[i]);
	snapshot_free(snapshot);
}

static void rows_come_in_the_plain_order(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
		struct trial trial = { .seed = seed };

		begin_trial(&trial, 1 + seed % MOST_COLUMNS);
		update(&trial);
		check_snapshot(&trial);
		end_trial(&trial);
	}
}

static void truncate_plainly(struct trial *trial, int64_t count, bool is_for_each)
{
	size_t kept = 0;

	sort_plainly(trial, (struct row_order){ .reversed = count > 0 });
	for (size_t i = 0; i < trial->row_count; i++) {
		int64_t alike = 0;

		for (size_t j = 0; j < kept; j++)
			alike += !is_for_each || !trial->key_count ||
				 !compare_parts(trial->rows[i].parts, trial->rows[j].parts);
		if (alike < llabs(count))
			trial->rows[kept++] = trial->rows[i];
	}
	trial->row_count = kept;
}

static void trunc_keeps_the_first_rows_and_counting_goes_on(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= ROUNDS / 2; seed++) {
		struct trial trial = { .seed = seed };

		begin_trial(&trial, 1);
		update(&trial);

		bool is_for_each = seed % 2;
		int64_t count = is_for_each ? (int64_t)pick(&trial, 7) - 3
					    : (int64_t)pick(&trial, 201) - 100;

		(is_for_each ? aggregate_truncate_each : aggregate_truncate)(trial.aggregates,
									     &trial.host, count);
		truncate_plainly(&trial, count, is_for_each);
		check_snapshot(&trial);
		update(&trial);
		check_snapshot(&trial);
		end_trial(&trial);
	}
}

/* The text is always at one address, as a thread's name may be. */
static void a_recalled_row_is_the_one_that_the_table_has(UNUSED void **state)
{
	struct trial trial = { .seed = 1, .types = { &key_types[0], &key_types[1] }, .room = ROOM };
	struct aggregation definition = { .function = AGG_COUNT,
					  .key_types = trial.types,
					  .key_count = 2 };
	struct aggregate *aggregate = trial.aggregates;
	char text[2] = "", packed[sizeof(int64_t) + sizeof(text)];
	size_t recalled = 0;

	aggregate_init(aggregate, &trial.arena, &definition, &trial.room);
	for (size_t i = 0; i < RECALLS; i++) {
		struct key_parts key = { { { .integer = (int64_t)pick(&trial, 1 + i / 16) },
					   { .text = text } },
					 .count = 2,
					 .passing_texts = 1 << 1 };

		text[0] = pick(&trial, 4) ? 'a' : 'b';
		memcpy(packed, &key.values[0].integer, sizeof(int64_t));
		memcpy(packed + sizeof(int64_t), text, sizeof(text));

		struct tally *row = aggregate_recall(aggregate, &key);
		struct tally *expected = aggregate_row(aggregate, packed, sizeof(packed));

		recalled += row != NULL;
		if (row)
			assert_ptr_equal(row, expected);
		else
			aggregate_remember(aggregate, key, expected);
		if (i == RECALLS / 10)
			aggregate_truncate(aggregate, &trial.host, 100);
	}
	assert_true(recalled > RECALLS / 10);
	aggregate_free(aggregate);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_come_in_the_plain_order),
		cmocka_unit_test(trunc_keeps_the_first_rows_and_counting_goes_on),
		cmocka_unit_test(a_recalled_row_is_the_one_that_the_table_has),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
