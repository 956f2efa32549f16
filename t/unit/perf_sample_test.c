/* Taking perf's samples apart. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "backend-tracefs/perf/sample.h"

/* The kernel cuts the copy at the top of a 32-bit program's memory, and does not round it. */
static void a_stack_can_have_any_size(UNUSED void **state)
{
	const struct perf_event_attr attributes = { .sample_type = PERF_SAMPLE_REGS_USER,
						    .sample_regs_user = 1 };
	uint64_t record[12] = { [5] = PERF_SAMPLE_REGS_ABI_32, 0x1234, 12, UINT64_MAX, UINT64_MAX };
	struct perf_sample sample = { 0 };

	memcpy((char *)&record[8] + 12, &(uint64_t){ 4 }, sizeof(uint64_t));
	perf_sample_parse(&attributes, (const void *)record, &sample);
	assert_int_equal(sample.user.registers[0], 0x1234);
	assert_ptr_equal(sample.user.stack, &record[8]);
	assert_int_equal(sample.user.stack_size, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_stack_can_have_any_size) };

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
