#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/stream/merge.h"
#include "t/unit/page_builder.h"

enum {
	SOURCES = 7,
	RECORDS = 400
};

/* Gives its records a few at a time, and only those that have "arrived". */
struct fake_source {
	struct record_source source;
	struct record records[RECORDS];
	size_t count, given;
	const uint64_t *arrived;
	uint64_t seed;
};

struct observer {
	uint64_t last_time;
	size_t last_source, count, stop_after;
	bool in_order;
};

static enum source_status next_batch(struct record_source *source, struct record_batch *batch,
				     UNUSED struct diag *diag)
{
	struct fake_source *fake = CONTAINER_OF(source, struct fake_source, source);
	size_t most = 1 + next_random(&fake->seed) % 9;

	*batch = (struct record_batch){ .records = fake->records + fake->given };
	while (batch->count < most && fake->given < fake->count &&
	       fake->records[fake->given].timestamp <= *fake->arrived) {
		batch->count++;
		fake->given++;
	}
	return batch->count ? SOURCE_BATCH : SOURCE_IDLE;
}

static size_t take(void *context, const struct merged_record *records, size_t count)
{
	struct observer *seen = context;

	for (size_t i = 0; i < count; i++) {
		uint64_t time = records[i].record->timestamp;

		seen->in_order &=
			time > seen->last_time ||
			(time == seen->last_time && records[i].source >= seen->last_source);
		seen->last_time = time;
		seen->last_source = records[i].source;
		if (++seen->count == seen->stop_after)
			return i + 1;
	}
	return 0;
}

static struct merge *merge_of(struct fake_source *fakes, size_t count, struct observer *seen)
{
	struct record_source *sources[SOURCES];

	for (size_t i = 0; i < count; i++) {
		fakes[i].source.next = next_batch;
		sources[i] = &fakes[i].source;
	}
	return merge_create(sources, count, (struct merge_consumer){ take, .context = seen }, NULL);
}

static void orders_by_time_then_source_and_stops_at_the_limit(UNUSED void **state)
{
	static struct fake_source fakes[SOURCES];
	struct observer seen = { .in_order = true };
	uint64_t arrived = 0, seed = 7;

	for (size_t i = 0; i < SOURCES; i++) {
		fakes[i] = (struct fake_source){ .count = RECORDS,
						 .arrived = &arrived,
						 .seed = i + 1 };
		for (uint64_t j = 0, time = 1; j < RECORDS; j++)
			fakes[i].records[j].timestamp = time += next_random(&seed) % (2 + 5 * i);
	}

	struct merge *merge = merge_of(fakes, SOURCES, &seen);

	for (uint64_t limit = 0; limit < 40 * RECORDS; limit += next_random(&seed) % 50) {
		arrived = limit + 20;
		merge_refresh(merge);
		merge_run(merge, limit);
		assert_true(seen.last_time <= limit);
	}
	assert_true(seen.in_order);
	assert_int_equal(seen.count, SOURCES * RECORDS);
	assert_int_equal(merge_late_count(merge), 0);
	merge_free(merge);
}

static void runs_and_counts_a_late_record(UNUSED void **state)
{
	static const uint64_t always = UINT64_MAX;
	static struct fake_source fakes[2] = {
		{ .records = { { .timestamp = 20 } }, .count = 1, .arrived = &always, .seed = 1 },
		{ .records = { { .timestamp = 10 } }, .arrived = &always, .seed = 1 },
	};
	struct observer seen = { 0 };
	struct merge *merge = merge_of(fakes, 2, &seen);

	for (size_t round = 0; round < 2; round++) {
		fakes[1].count = round;
		merge_refresh(merge);
		merge_run(merge, 30);
	}
	assert_int_equal(seen.count, 2);
	assert_int_equal(merge_late_count(merge), 1);
	assert_int_equal(merge_time(merge), 20);
	merge_free(merge);
}

static void stops_at_the_time_of_the_last_record_taken(UNUSED void **state)
{
	static const uint64_t always = UINT64_MAX;
	static struct fake_source fakes[2];
	struct observer seen = { .stop_after = 101 };

	for (size_t i = 0; i < 2; i++) {
		fakes[i] = (struct fake_source){ .count = RECORDS, .arrived = &always, .seed = 3 };
		for (size_t j = 0; j < RECORDS; j++)
			fakes[i].records[j].timestamp = 1 + 2 * j + i;
	}

	struct merge *merge = merge_of(fakes, 2, &seen);

	merge_refresh(merge);
	merge_run(merge, UINT64_MAX);
	assert_int_equal(seen.count, 101);
	assert_int_equal(merge_time(merge), 101);
	merge_free(merge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(orders_by_time_then_source_and_stops_at_the_limit),
		cmocka_unit_test(runs_and_counts_a_late_record),
		cmocka_unit_test(stops_at_the_time_of_the_last_record_taken),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
