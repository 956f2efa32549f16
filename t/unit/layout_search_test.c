/* When samples settle a member's offset, and when they must not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/system/layout_search.h"

#define OBJECT(...)                                                                  \
	((struct memory_copy){ 0x1000, (const uint8_t *)(uint32_t[]){ __VA_ARGS__ }, \
			       sizeof((uint32_t[]){ __VA_ARGS__ }) })
#define SEARCH(name, word) \
	__attribute__((    \
		cleanup(layout_search_free))) struct layout_search name = { .word_size = (word) }

static void add_uid(struct layout_search *search, struct memory_copy object, uint32_t uid)
{
	search_number(search, MEMBER_cred_uid, U32, object, uid);
}

static void one_value_is_not_enough_however_often(UNUSED void **state)
{
	SEARCH(search, 8);

	add_uid(&search, OBJECT(0, 5, 0), 5);
	add_uid(&search, OBJECT(1, 5, 1), 5);
	assert_false(search_result(&search, MEMBER_cred_uid).exists);
	add_uid(&search, OBJECT(0, 6, 0), 6);
	assert_true(search_result(&search, MEMBER_cred_uid).exists);
	assert_int_equal(search_result(&search, MEMBER_cred_uid).offset, 4);
	assert_int_equal(search_result(&search, MEMBER_cred_uid).size, 4);
}

static void a_twin_must_be_ruled_out(UNUSED void **state)
{
	SEARCH(search, 8);

	add_uid(&search, OBJECT(5, 0, 5), 5);
	add_uid(&search, OBJECT(6, 0, 6), 6);
	assert_int_equal(search_offset(&search, MEMBER_cred_uid), NO_OFFSET_FOUND);
	add_uid(&search, OBJECT(0, 0, 7), 7);
	assert_int_equal(search_offset(&search, MEMBER_cred_uid), 8);
}

static void an_offset_must_fit_every_sample(UNUSED void **state)
{
	SEARCH(search, 8);

	add_uid(&search, OBJECT(5, 5), 5);
	add_uid(&search, OBJECT(6, 0), 6);
	add_uid(&search, OBJECT(0, 7), 7);
	assert_int_equal(search_offset(&search, MEMBER_cred_uid), NO_OFFSET_FOUND);
}

static void a_sample_that_could_not_be_read_fits_nothing(UNUSED void **state)
{
	SEARCH(search, 8);

	add_uid(&search, OBJECT(0, 5), 5);
	add_uid(&search, OBJECT(0, 6), 6);
	add_uid(&search, (struct memory_copy){ 0 }, 0);
	assert_int_equal(search_offset(&search, MEMBER_cred_uid), NO_OFFSET_FOUND);
}

static void two_members_are_found_together_or_not_at_all(UNUSED void **state)
{
	SEARCH(search, 4);

	for (uint32_t size = 64; size <= 256; size *= 2) {
		assert_int_equal(search_offset(&search, MEMBER_files_struct_fdt), NO_OFFSET_FOUND);
		assert_int_equal(search_offset(&search, MEMBER_fdtable_max_fds), NO_OFFSET_FOUND);
		search_begin(&search, MEMBER_files_struct_fdt, search_word_type(&search), size);
		search_also(&search, MEMBER_files_struct_fdt, MEMBER_fdtable_max_fds, U32);
		search_admit_holder(&search, MEMBER_files_struct_fdt, 12, MEMBER_fdtable_max_fds,
				    OBJECT(size < 256 ? size : 0, size), size);
	}
	assert_int_equal(search_offset(&search, MEMBER_files_struct_fdt), 12);
	assert_int_equal(search_offset(&search, MEMBER_fdtable_max_fds), 4);
}

static void words_and_alignment_are_the_traced_kernels(UNUSED void **state)
{
	SEARCH(search, 4);

	for (uint32_t value = 1; value <= 2; value++) {
		search_word(&search, MEMBER_kiocb_ki_filp, OBJECT(9, value, 9), value);
		search_number(&search, MEMBER_kiocb_ki_pos, S64, OBJECT(9, value, value, 9),
			      (uint64_t)value << 32 | value);
	}
	assert_int_equal(search_result(&search, MEMBER_kiocb_ki_filp).size, 4);
	assert_int_equal(search_offset(&search, MEMBER_kiocb_ki_filp), 4);
	assert_int_equal(search_offset(&search, MEMBER_kiocb_ki_pos), 4);
	assert_true(search_result(&search, MEMBER_kiocb_ki_pos).is_signed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_value_is_not_enough_however_often),
		cmocka_unit_test(a_twin_must_be_ruled_out),
		cmocka_unit_test(an_offset_must_fit_every_sample),
		cmocka_unit_test(a_sample_that_could_not_be_read_fits_nothing),
		cmocka_unit_test(two_members_are_found_together_or_not_at_all),
		cmocka_unit_test(words_and_alignment_are_the_traced_kernels),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
