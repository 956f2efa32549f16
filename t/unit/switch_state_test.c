/* sched_switch's prev_state, as the print formats of old and new kernels explain it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/process/switch_state.h"
#include "t/unit/described_system.h"
#include "t/unit/planner.h"

static void before_linux_4_14_the_state_is_the_raw_one(UNUSED void **state)
{
	char text[] =
		"print fmt: \"prev_state=%s%s\", REC->prev_state & (4096-1) ? "
		"__print_flags(REC->prev_state & (4096-1), \"|\", { 1, \"S\"} , { 2, \"D\" }, "
		"{ 4, \"T\" }, { 8, \"t\" }, { 16, \"Z\" }, { 32, \"X\" }, { 64, \"x\" }, "
		"{ 128, \"K\" }, { 256, \"W\" }, { 512, \"P\" }, { 1024, \"N\" }) : \"R\", "
		"REC->prev_state & 4096 ? \"+\" : \"\"";
	struct state_bits bits = state_bits_of(&(struct event_format){ .text = text });

	assert_int_equal(state_after_switch(&bits, 64), THREAD_DEAD);
	assert_int_equal(state_after_switch(&bits, 130), THREAD_SLEEPING);
	assert_int_equal(state_after_switch(&bits, 132), THREAD_STOPPED);
	assert_int_equal(state_after_switch(&bits, 512), THREAD_SLEEPING);
	assert_int_equal(state_after_switch(&bits, 4096), THREAD_QUEUED);
}

static void assert_one_bit_for_each_state(const struct event_format *event)
{
	struct state_bits bits = state_bits_of(event);

	assert_int_equal(state_after_switch(&bits, 0), THREAD_QUEUED);
	assert_int_equal(state_after_switch(&bits, 8), THREAD_STOPPED);
	assert_int_equal(state_after_switch(&bits, 16), THREAD_DEAD);
	assert_int_equal(state_after_switch(&bits, 32), THREAD_DEAD);
	assert_int_equal(state_after_switch(&bits, 64), THREAD_SLEEPING);
	assert_int_equal(state_after_switch(&bits, 128), THREAD_SLEEPING);
	assert_int_equal(state_after_switch(&bits, 256), THREAD_QUEUED);
}

static void later_it_is_one_bit(UNUSED void **state)
{
	struct options options;

	options_init(&options);
	assert_one_bit_for_each_state(NULL);
	for (const char *const *kernel = saved_kernels; *kernel; kernel++) {
		struct system *system = described_system_create(*kernel, NULL, &options);

		assert_one_bit_for_each_state(system_event(system, "sched", "sched_switch"));
		system_free(system);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(before_linux_4_14_the_state_is_the_raw_one),
		cmocka_unit_test(later_it_is_one_bit),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
