#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "dcore/base/table.h"
#include "t/unit/page_builder.h"

enum {
	KEYS = 500,
	OPERATIONS = 50000
};

static bool is_odd(void *value, UNUSED void *context)
{
	return *(uint32_t *)value % 2;
}

static void check_against_an_array(struct table table)
{
	uint32_t expected[KEYS] = { 0 }, *value;
	uint64_t seed = 1;
	size_t present = 0;

	for (uint32_t i = 1; i <= OPERATIONS; i++) {
		uint32_t key = next_random(&seed) % KEYS;

		if (i % (OPERATIONS / 7) == 0) {
			table_keep(&table, is_odd, NULL);
			table_reserve(&table, i / 16);
			for (size_t each = 0; each < KEYS; each++)
				expected[each] *= expected[each] % 2;
		}
		value = table_find(&table, &key, sizeof(key));
		assert_int_equal(value ? *value : 0, expected[key]);
		if (value && next_random(&seed) % 2) {
			table_remove(&table, value);
			expected[key] = 0;
		} else {
			*(uint32_t *)table_insert(&table, &key, sizeof(key), NULL) = expected[key] =
				i;
		}
	}
	for (size_t key = 0; key < KEYS; key++)
		present += expected[key] != 0;
	assert_int_equal(table.count, present);
	table_each(value, &table) {
		assert_int_equal(*value,
				 expected[*(const uint32_t *)table_key(&table, value, NULL)]);
		present--;
	}
	assert_int_equal(present, 0);
	table_free(&table);
}

static void agrees_with_an_array(UNUSED void **state)
{
	check_against_an_array(TABLE_OF(uint32_t));
	check_against_an_array((struct table){ .value_size = sizeof(uint32_t), .is_packed = true });
}

static void tells_a_key_from_its_prefix(UNUSED void **state)
{
	struct table table = TABLE_OF(int);
	bool added;

	for (size_t length = 0; length < 3; length++) {
		table_insert(&table, "a\0", length, &added);
		assert_true(added);
	}
	table_insert(&table, "", 0, &added);
	assert_false(added);
	table_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_an_array),
		cmocka_unit_test(tells_a_key_from_its_prefix),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
