#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "dcore/aggregate/histogram.h"
#include "t/unit/page_builder.h"

enum {
	ROUNDS = 200
};

/* Of any magnitude, and either sign. */
static int64_t random_value(uint64_t *seed)
{
	uint64_t bits = (uint64_t)next_random(seed) << 32;

	bits |= next_random(seed);
	return (int64_t)bits >> next_random(seed) % 64;
}

/* Whether the value is one that a reader of the labels would look for in this bucket. */
static bool label_admits(const struct histogram *histogram, size_t bucket, __int128 value)
{
	struct bucket_label label = histogram_label(histogram, bucket);
	bool grows_downward = histogram->aggregation->function != AGG_LQUANTIZE && label.value < 0;

	switch (label.kind) {
	case BUCKET_BELOW:
		return value < label.value;
	case BUCKET_AT_MOST:
		return value <= label.value;
	case BUCKET_AT_LEAST:
		return value >= label.value;
	case BUCKET_NEAR_ZERO:
		return value < label.value && -value < label.value;
	case BUCKET_FROM:
		break;
	}
	if (grows_downward)
		return value <= label.value &&
		       (!bucket || value > histogram_label(histogram, bucket - 1).value);
	return value >= label.value && (bucket + 1 == histogram->bucket_count ||
					value < histogram_label(histogram, bucket + 1).value);
}

static void check_value(const struct histogram *histogram, int64_t value)
{
	size_t bucket = histogram_bucket_of(histogram, value);

	assert_in_range(bucket, 0, histogram->bucket_count - 1);
	assert_true(label_admits(histogram, bucket, value));

	int64_t lowest = histogram_lowest(histogram, bucket);

	assert_int_equal(histogram_bucket_of(histogram, lowest), bucket);
	assert_true(lowest == INT64_MIN || histogram_bucket_of(histogram, lowest - 1) < bucket);
}

/* At each edge and on both sides of it, at the ends of the range, and at random. */
static void check_buckets(struct aggregation aggregation, uint64_t *seed)
{
	struct arena arena = { 0 };
	struct histogram histogram;

	histogram_init(&histogram, &arena, &aggregation);
	for (size_t i = 0; i < histogram.bucket_count; i++) {
		struct bucket_label label = histogram_label(&histogram, i);

		if (label.kind == BUCKET_FROM)
			assert_int_equal(histogram_bucket_of(&histogram, label.value), i);
		for (int offset = -1; offset <= 1; offset++)
			check_value(&histogram, label.value + offset);
	}
	check_value(&histogram, INT64_MIN);
	check_value(&histogram, INT64_MAX);
	for (int i = 0; i < ROUNDS; i++)
		check_value(&histogram, random_value(seed));
	arena_free(&arena);
}

static void quantize_buckets_match_their_labels(UNUSED void **state)
{
	uint64_t seed = 1;

	check_buckets((struct aggregation){ .function = AGG_QUANTIZE }, &seed);
}

static void lquantize_buckets_match_their_labels(UNUSED void **state)
{
	uint64_t seed = 2;

	for (int i = 0; i < ROUNDS; i++) {
		struct aggregation linear = { .function = AGG_LQUANTIZE };

		linear.low = (int32_t)random_value(&seed);
		linear.step = 1 + next_random(&seed) % 1000;
		linear.high = linear.low + linear.step + next_random(&seed) % (50 * linear.step);
		check_buckets(linear, &seed);
	}
}

static void llquantize_buckets_match_their_labels(UNUSED void **state)
{
	uint64_t seed = 3;

	for (int i = 0; i < ROUNDS; i++) {
		struct aggregation log_linear = { .function = AGG_LLQUANTIZE };

		log_linear.factor = 2 + next_random(&seed) % 15;
		log_linear.low = next_random(&seed) % 4;
		log_linear.high = log_linear.low + next_random(&seed) % 10;
		log_linear.step = i % 4 ? log_linear.factor * (i % 4) : 1;
		check_buckets(log_linear, &seed);
	}
}

static void llquantize_cuts_each_magnitude_into_steps(UNUSED void **state)
{
	static const int64_t edges[] = { 1, 2, 3, 4, 6, 8, 10, 12, 14, 16 };
	struct aggregation aggregation = {
		.function = AGG_LLQUANTIZE, .factor = 4, .high = 1, .step = 8
	};
	struct arena arena = { 0 };
	struct histogram histogram;

	histogram_init(&histogram, &arena, &aggregation);
	assert_int_equal(histogram.edge_count, COUNT_OF(edges));
	assert_memory_equal(histogram.edges, edges, sizeof(edges));
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantize_buckets_match_their_labels),
		cmocka_unit_test(lquantize_buckets_match_their_labels),
		cmocka_unit_test(llquantize_buckets_match_their_labels),
		cmocka_unit_test(llquantize_cuts_each_magnitude_into_steps),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
