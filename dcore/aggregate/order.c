/*
 * order.c - a row is read as a string of 64-bit words, which compare as the rows do: those of each
 * value, and then those of each key. Rows are sorted by their first word, those that tie by their
 * second, and so on. So a row is read once for each word that matters, and not for each comparison.
 */
#include "dcore/aggregate/order.h"

#include <sys/param.h>

#include "dcore/aggregate/distribution.h"
#include "dcore/aggregate/key.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
	ROWS_AHEAD = 16 /* how many cache misses overlap */
};

struct sorting {
	const struct row_shape *shape;
	struct row_order order;
	size_t value_count, key_count; /* of the fields that are sorted by */
};

/* Which word of which field. */
struct place {
	size_t field, word;
};

struct word {
	uint64_t bits;
	bool is_last; /* of its field */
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

/* A distribution ranks by the total of its values, and then by how many of them were zero. */
static struct word distribution_word(const struct histogram *histogram,
				     const struct distribution *distribution, size_t index)
{
	struct int128 total = { 0 };
	int64_t zeros = 0;

	for (size_t i = 0; i < distribution->width; i++) {
		int64_t count = distribution_counts(distribution)[i];

		if (!count)
			continue;

		struct int128 weight =
			weight_of(histogram_label(histogram, distribution->first + i));

		total = int128_add(total, int128_multiply(weight, int128_of(count)));
		if (int128_is_zero(weight))
			zeros = count;
	}

	uint64_t words[] = { total.high ^ SIGN_BIT, total.low, zeros ^ SIGN_BIT };

	return (struct word){ words[index], index + 1 == COUNT_OF(words) };
}

static struct word value_word(const struct snapshot_column *column, const void *tally, size_t index)
{
	if (column->histogram->bucket_count)
		return distribution_word(column->histogram, tally, index);
	return (struct word){ tally_result(column->aggregation->function, tally) ^ SIGN_BIT, true };
}

static uint64_t number_at(const char *bytes)
{
	uint64_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

/* A 1 and the address for each frame, and then a 0 and the address space. */
static struct word stack_word(const char *stack, size_t index)
{
	size_t frame = index / 2;
	bool is_frame = frame < number_at(stack + offsetof(struct call_stack, depth));

	if (index % 2 == 0)
		return (struct word){ is_frame, false };
	if (is_frame)
		return (struct word){ number_at(stack + call_stack_size(frame)), false };
	return (struct word){ number_at(stack + offsetof(struct call_stack, address_space)), true };
}

static struct word key_word(const struct type *type, const char *part, size_t index)
{
	/* DTrace orders integer keys as unsigned, whatever their type. */
	if (type_is_scalar(type))
		return (struct word){ number_at(part), true };
	if (type_has_frames(type))
		return stack_word(part, index);

	size_t start = index * sizeof(uint64_t);
	size_t size = type->kind == TYPE_STRING ? strnlen(part + start, sizeof(uint64_t))
						: MIN(type->size - start, sizeof(uint64_t));
	uint64_t bits = 0;

	for (size_t i = 0; i < size; i++)
		bits |= (uint64_t)(uint8_t)part[start + i] << (56 - 8 * i);
	return (struct word){ bits, size < sizeof(uint64_t) };
}

/* The index of the field that comes `steps` after the first, going round. */
static size_t field_after(size_t first, size_t steps, size_t count)
{
	return first + steps < count ? first + steps : first + steps - count;
}

static struct word word_at(const struct sorting *sorting, const char *row, struct place place)
{
	const struct row_shape *shape = sorting->shape;
	const struct aggregation *aggregation = shape->columns->aggregation;

	if (place.field < sorting->value_count) {
		size_t i =
			field_after(sorting->order.first_column, place.field, shape->column_count);

		return value_word(&shape->columns[i], row + shape->tally_offsets[i], place.word);
	}

	size_t i = field_after(sorting->order.first_key, place.field - sorting->value_count,
			       sorting->key_count);

	return key_word(aggregation->key_types[i],
			key_part(aggregation, row + shape->key_offset, i), place.word);
}

static __attribute__((flatten)) void sort_by_word(const struct sorting *sorting,
						  struct sort_item *rows, size_t count,
						  struct place place)
{
	uint64_t flip = sorting->order.reversed ? UINT64_MAX : 0;

	for (size_t i = 0; i < count; i++) {
		const char *later = rows[MIN(i + ROWS_AHEAD, count - 1)].subject;

		__builtin_prefetch(later);
		__builtin_prefetch(later + sorting->shape->key_offset);
		rows[i].rank = word_at(sorting, rows[i].subject, place).bits ^ flip;
	}
	radix_sort(rows, count);
}

static struct place place_after(const struct sorting *sorting, const char *row, struct place place)
{
	if (word_at(sorting, row, place).is_last)
		return (struct place){ place.field + 1, 0 };
	return (struct place){ place.field, place.word + 1 };
}

/* The rows tie up to `place`. The loop takes a tie of over half, so recursion is shallow. */
static void sort_from(const struct sorting *sorting, struct sort_item *rows, size_t count,
		      struct place place)
{
	while (count > 1 && place.field < sorting->value_count + sorting->key_count) {
		struct sort_item *tie = rows, *end = rows + count;
		size_t half = count / 2;

		sort_by_word(sorting, rows, count, place);
		count = 0;
		for (size_t size; tie < end; tie += size) {
			for (size = 1; tie + size < end && tie[size].rank == tie->rank;)
				size++;
			if (size > half) {
				rows = tie;
				count = size;
			} else if (size > 1) {
				sort_from(sorting, tie, size,
					  place_after(sorting, tie->subject, place));
			}
		}
		place = place_after(sorting, rows->subject, place);
	}
}

void order_rows(struct sort_item *rows, size_t count, const struct row_shape *shape,
		struct row_order order)
{
	struct sorting sorting = { shape, order, order.by_key ? 0 : shape->column_count,
				   shape->columns->aggregation->key_count };

	if (order.first_key >= sorting.key_count)
		sorting.order.first_key = 0;
	if (order.first_column >= shape->column_count)
		sorting.order.first_column = 0;
	sort_from(&sorting, rows, count, (struct place){ 0 });
}
