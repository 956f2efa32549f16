#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdio.h>

#include "dcore/base/decimal.h"

static void check_number(int64_t number)
{
	for (int width = -22; width <= 22; width++) {
		autofree char *expected =
			xasprintf("%*" PRId64 "%*" PRIu64, width, number, width, number);
		STRBUF(text);

		decimal_add(&text, number, true, width);
		decimal_add(&text, number, false, width);
		assert_string_equal(strbuf_text(&text), expected);
	}
	assert_int_equal(decimal_length(number), snprintf(NULL, 0, "%" PRId64, number));
}

static void agrees_with_printf_around_each_power_of_ten(UNUSED void **state)
{
	uint64_t power = 1;

	for (int digits = 1; digits <= 20; digits++, power *= 10) {
		for (uint64_t number = power - 1; number <= power + 1; number++) {
			check_number((int64_t)number);
			check_number((int64_t)-number);
		}
	}
	check_number(INT64_MIN);
	check_number(INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_printf_around_each_power_of_ten),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
