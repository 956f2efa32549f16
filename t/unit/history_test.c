/* history_test.c - however frames merge or slide, each holds what a plain count says. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/page_builder.h"
#include "viz/history/history.h"
#include "viz/text/human.h"

enum {
	EVENTS = 3000,
	MOST_FRAMES = 20
};

static uint64_t count_between(const uint64_t *times, uint64_t after, uint64_t until)
{
	uint64_t count = 0;

	for (size_t i = 0; i < EVENTS; i++)
		count += times[i] > after && times[i] <= until;
	return count;
}

/* Cuts samples as a replay does: when one is due, and just before the event that ends a silence. */
static void feed(struct history *history, const uint64_t *times)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < EVENTS; i++) {
		if (times[i] > pace_next(&history->pace, sample.from)) {
			sample.to = times[i] - 1;
			history_add(history, &sample);
			sample = (struct sample){ .from = sample.to };
		}
		sample.activity[ACTIVITY_FIRINGS]++;
	}
	sample.to = times[EVENTS - 1];
	sample.is_last = true;
	history_add(history, &sample);
}

static void check_frames(bool slides, uint64_t seed)
{
	struct program program = { .options = &(struct options){ 0 } };
	uint64_t times[EVENTS], now = 1;
	struct history history;

	for (size_t i = 0; i < EVENTS; i++)
		times[i] = now += next_random(&seed) % (next_random(&seed) % 100 ? 8 : 5000);
	history_init(&history, &program, (struct pace){ 10, MOST_FRAMES, slides });
	feed(&history, times);

	uint64_t count = history_frame_count(&history);

	assert_in_range(count - history.first_frame, MOST_FRAMES / 5, MOST_FRAMES * (1 + slides));
	assert_int_equal(history_frame_end(&history, count - 1), now);
	for (uint64_t frame = history.first_frame; frame < count; frame++) {
		uint64_t end = history_frame_end(&history, frame);

		assert_int_equal(history_activity(&history, ACTIVITY_FIRINGS,
						  (struct frames){ frame, frame }),
				 count_between(times, frame * history.period, end));
		assert_int_equal(
			history_activity(&history, ACTIVITY_FIRINGS, (struct frames){ 0, frame }),
			count_between(times, 0, end));
	}
	history_free(&history);
}

static void merged_frames_are_exact(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 30; seed++)
		check_frames(false, seed);
}

static void sliding_frames_are_exact(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 30; seed++)
		check_frames(true, seed);
}

/* Now and then the views are behind, and a sample covers many frames. */
static void check_long_intervals(bool slides, uint64_t seed)
{
	struct program program = { .options = &(struct options){ 0 } };
	struct history history;

	history_init(&history, &program, (struct pace){ 10, MOST_FRAMES, slides });
	for (int i = 0; i < 200; i++) {
		struct sample sample = { .from = history.elapsed,
					 .is_overdue = next_random(&seed) % 8 == 0 };
		uint64_t rest = pace_next(&history.pace, sample.from) - sample.from;

		sample.to = sample.from + 1 + next_random(&seed) % (sample.is_overdue ? 600 : rest);
		sample.activity[ACTIVITY_FIRINGS] = sample.to - sample.from;
		history_add(&history, &sample);

		uint64_t count = history_frame_count(&history);

		assert_true(!history.first_frame || history.first_frame < count);
		for (uint64_t frame = history.first_frame; frame < count; frame++) {
			struct frames interval = history_interval(&history, frame);

			assert_in_range(interval.last, frame, count - 1);
			assert_int_equal(history_activity(&history, ACTIVITY_FIRINGS, interval),
					 (interval.last + 1 - interval.first) * history.period);
		}
	}
	history_free(&history);
}

static void long_intervals_have_exact_rates(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 30; seed++)
		check_long_intervals(seed % 2, seed);
}

static void the_end_of_time_is_never_due(UNUSED void **state)
{
	assert_int_equal(pace_next(&(struct pace){ SECOND, 300, false }, UINT64_MAX - 1),
			 UINT64_MAX);
}

static void a_sum_that_comes_after_its_count_is_kept(UNUSED void **state)
{
	struct tally sum = { .count = 1 };

	tally_combine(AGG_SUM, &sum, &(struct tally){ .value = 7 });
	assert_int_equal(tally_result(AGG_SUM, &sum), 7);
}

static void rounding_carries_into_the_next_unit(UNUSED void **state)
{
	assert_string_equal(human_count(9999).text, "9999");
	assert_string_equal(human_count(9999.5).text, "10k");
	assert_string_equal(human_count(-999500).text, "-1M");
	assert_string_equal(human_count((double)INT64_MAX).text, "9.22E");
	assert_string_equal(human_duration(999.4).text, "999ns");
	assert_string_equal(human_duration(86400e9).text, "86400s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merged_frames_are_exact),
		cmocka_unit_test(sliding_frames_are_exact),
		cmocka_unit_test(long_intervals_have_exact_rates),
		cmocka_unit_test(the_end_of_time_is_never_due),
		cmocka_unit_test(a_sum_that_comes_after_its_count_is_kept),
		cmocka_unit_test(rounding_carries_into_the_next_unit),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
