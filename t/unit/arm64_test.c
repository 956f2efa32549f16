/* The A64 decoder, on words from the GNU assembler. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/arch/instruction_set.h"
#include "dcore/base/alloc.h"

enum {
	ADDRESS = 0x10040
};

static struct instruction decode_at(struct code_cursor *cursor, uint32_t word)
{
	const uint8_t bytes[] = { word, word >> 8, word >> 16, word >> 24 };
	struct instruction instruction;

	cursor->bytes = bytes;
	cursor->size = sizeof(bytes);
	cursor->address = ADDRESS;
	assert_true(arm64_instructions.decode(cursor, &instruction));
	cursor->bytes = NULL;
	return instruction;
}

static struct instruction decode(uint32_t word)
{
	return decode_at(&(struct code_cursor){ 0 }, word);
}

static void flow_and_probing_are_as_the_kernel_has_them(UNUSED void **state)
{
	static const struct {
		uint32_t word;
		enum flow flow;
		bool can_probe;
		int distance;
		const char *tested;
	} cases[] = {
		{ 0xd65f03c0, FLOW_RETURN, true, 0, "" },	 /* ret */
		{ 0xd65f0bff, FLOW_RETURN, false, 0, "" },	 /* retaa */
		{ 0xd61f0220, FLOW_REGISTER, true, 0, "x17" },	 /* br */
		{ 0xd61f083f, FLOW_REGISTER, false, 0, "x1" },	 /* braaz */
		{ 0xd63f0040, FLOW_INDIRECT_CALL, true, 0, "" }, /* blr */
		{ 0x94000010, FLOW_CALL, true, 64, "" },	 /* bl */
		{ 0x17fffffe, FLOW_JUMP, true, -8, "" },	 /* b */
		{ 0x54000061, FLOW_BRANCH, true, 12, "pstate" }, /* b.ne */
		{ 0x34ffffe3, FLOW_BRANCH, true, -4, "x3" },	 /* cbz */
		{ 0xb7180045, FLOW_BRANCH, true, 8, "x5" },	 /* tbnz */
		{ 0xd4000001, FLOW_ON, false, 0, "" },		 /* svc */
		{ 0x58000081, FLOW_ON, false, 0, "" },		 /* ldr, a literal */
		{ 0xd503233f, FLOW_ON, true, 0, "" },		 /* paciasp */
		{ 0xd503245f, FLOW_ON, true, 0, "" },		 /* bti c */
		{ 0xd50323bf, FLOW_ON, false, 0, "" },		 /* autiasp */
		{ 0xd51bd040, FLOW_ON, false, 0, "" },		 /* msr */
		{ 0xd53bd040, FLOW_ON, true, 0, "" },		 /* mrs */
		{ 0xa9bf7bfd, FLOW_ON, true, 0, "" },		 /* stp */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct instruction found = decode(cases[i].word);

		assert_int_equal(found.flow, cases[i].flow);
		assert_int_equal(found.can_probe, cases[i].can_probe);
		assert_int_equal(found.target, cases[i].distance ? ADDRESS + cases[i].distance : 0);
		assert_string_equal(found.tested ? found.tested->name : "", cases[i].tested);
	}
}

static void nothing_in_an_exclusive_pair_is_probed(UNUSED void **state)
{
	const uint32_t ldaxr = 0x885ffc20, add = 0x11000400, stlxr = 0x8802fc20;
	struct code_cursor cursor = { 0 };

	assert_false(decode_at(&cursor, ldaxr).can_probe);
	assert_false(decode_at(&cursor, add).can_probe);
	assert_false(decode_at(&cursor, stlxr).can_probe);
	assert_true(decode_at(&cursor, add).can_probe);
}

static void addresses_are_worked_out(UNUSED void **state)
{
	struct code_cursor cursor = { 0 };

	decode_at(&cursor, 0xf0000002); /* adrp x2, three pages on */
	assert_int_equal(decode_at(&cursor, 0x91048c40).reference, 0x13123); /* add x0, x2, 0x123 */
	assert_int_equal(decode(0x50ffffc0).reference, ADDRESS - 6);	     /* adr */
	assert_int_equal(decode(0x9c000100).literal, ADDRESS + 32);	     /* ldr q0 */
	assert_int_equal(decode(0x9c000100).literal_size, 16);
	assert_int_equal(decode(0x58000081).literal_size, 8);
}

static void a_stub_has_a_slot_and_a_switch_has_a_sum(UNUSED void **state)
{
	const uint32_t adrp = 0xf0000010, ldr = 0xf9400e11, add = 0x91006210, br = 0xd61f0220;
	struct code_cursor cursor = { 0 };

	decode_at(&cursor, adrp);
	decode_at(&cursor, ldr);
	decode_at(&cursor, add);
	assert_int_equal(decode_at(&cursor, br).slot, 0x13018);
	assert_int_equal(decode_at(&cursor, br).slot, 0);
	decode_at(&cursor, 0x8b218811); /* add x17, x0, w1, sxtb 2 */
	assert_true(decode_at(&cursor, br).is_switch);
	assert_false(decode_at(&cursor, br).is_switch);
}

/* With the flags that "cmp" leaves for two bytes, each branch means its comparison. */
static void conditions_mean_their_comparisons(UNUSED void **state)
{
	for (int a = INT8_MIN; a <= INT8_MAX; a++) {
		for (int b = INT8_MIN; b <= INT8_MAX; b++) {
			bool carry = (uint8_t)a >= (uint8_t)b, negative = (a - b) & 0x80;
			bool overflows = a - b < INT8_MIN || a - b > INT8_MAX;
			uint64_t flags = negative << 3 | (a == b) << 2 | carry << 1 | overflows;
			const bool taken[] = {
				a == b, carry, negative, overflows, (uint8_t)a > (uint8_t)b,
				a >= b, a > b
			};

			for (uint32_t code = 0; code < 14; code++)
				assert_int_equal(
					arm64_instructions.is_taken(0x54000000 | code, flags << 28),
					taken[code / 2] != (code & 1));
		}
	}
	assert_true(arm64_instructions.is_taken(0x34ffffe3, UINT64_C(1) << 32)); /* cbz w3 */
	assert_false(arm64_instructions.is_taken(0x34ffffe3, 1));
	assert_true(arm64_instructions.is_taken(0xb7180045, UINT64_C(1) << 35)); /* tbnz x5, 35 */
	assert_false(arm64_instructions.is_taken(0xb7180045, 1 << 3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flow_and_probing_are_as_the_kernel_has_them),
		cmocka_unit_test(nothing_in_an_exclusive_pair_is_probed),
		cmocka_unit_test(addresses_are_worked_out),
		cmocka_unit_test(a_stub_has_a_slot_and_a_switch_has_a_sum),
		cmocka_unit_test(conditions_mean_their_comparisons),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
