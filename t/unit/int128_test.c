/* 128-bit arithmetic, against the compiler's own on the machine that runs the unit tests. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "dcore/base/alloc.h"
#include "dcore/base/int128.h"

enum {
	ROUNDS = 100000
};

static unsigned __int128 native(struct int128 value)
{
	return (unsigned __int128)value.high << 64 | value.low;
}

/* Of any length and either sign, so that carries and edges come often. */
static uint64_t random_word(unsigned short seed[3])
{
	uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);

	bits = bits >> nrand48(seed) % 64 << nrand48(seed) % 2 * (nrand48(seed) % 64);
	return nrand48(seed) % 2 ? bits : ~bits;
}

static void every_operation_agrees(UNUSED void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int round = 0; round < ROUNDS; round++) {
		struct int128 a = { random_word(seed), random_word(seed) };
		struct int128 b = { random_word(seed), random_word(seed) };
		unsigned __int128 x = native(a), y = native(b);
		uint64_t divisor = b.low ?: 1, rest;
		int64_t signed_rest;

		assert_true(native(int128_add(a, b)) == x + y);
		assert_true(native(int128_subtract(a, b)) == x - y);
		assert_true(native(int128_multiply(a, b)) == x * y);
		assert_int_equal(int128_compare_unsigned(a, b), (x > y) - (x < y));
		assert_int_equal(int128_compare(a, b),
				 ((__int128)x > (__int128)y) - ((__int128)x < (__int128)y));
		assert_true(native(int128_divide_unsigned(a, divisor, &rest)) == x / divisor);
		assert_true(rest == x % divisor);
		if ((int64_t)divisor == -1)
			continue;
		assert_true((__int128)native(int128_divide(a, (int64_t)divisor, &signed_rest)) ==
			    (__int128)x / (int64_t)divisor);
		assert_true(signed_rest == (__int128)x % (int64_t)divisor);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_operation_agrees) };

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
