/* The x86-64 decoder, against objdump. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "backend-tracefs/arch/instruction_set.h"
#include "dcore/base/alloc.h"
#include "dcore/base/text.h"

enum {
	FWAIT = 0x9b
};

/* From hex with blanks between the bytes, up to a tab or the end. Returns the count. */
static size_t read_bytes(const char *text, uint8_t *bytes)
{
	size_t count = 0;

	for (; text[0] > ' '; text += 2 + (text[2] == ' '))
		bytes[count++] = strtoul(text, NULL, 16);
	return count;
}

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *found)
{
	struct code_cursor cursor = { bytes, size, .address = address };

	return x86_64_instructions.decode(&cursor, found);
}

static const char *after_prefixes(const char *text)
{
	static const char *const prefixes[] = { "bnd ", "repz ", "data16 ", "addr32 ", "rex.W " };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(text, prefixes[i]))
			return after_prefixes(text + strlen(prefixes[i]));
	return text;
}

static enum flow flow_of(const char *text, const char *operand)
{
	if (text_starts_with(text, "ret"))
		return FLOW_RETURN;
	if (text_starts_with(text, "call"))
		return *operand == '*' ? FLOW_INDIRECT_CALL : FLOW_CALL;
	if (*text != 'j' || strstr(text, "cxz "))
		return FLOW_ON;
	if (*operand != '*')
		return text_starts_with(text, "jmp") ? FLOW_JUMP : FLOW_BRANCH;
	if (strchr(operand, ','))
		return strstr(operand, "(,") ? FLOW_FIXED_TABLE : FLOW_TABLE;
	return operand[1] == '%' && !strchr(operand, ':') ? FLOW_REGISTER : FLOW_POINTER;
}

/* A line is "ADDRESS:\tBYTES\tTEXT". */
static bool agrees(const char *line)
{
	uint8_t bytes[2 * LONGEST_INSTRUCTION] = { 0 };
	const char *text = after_prefixes(strrchr(line, '\t') + 1), *remark = strchr(text, '#');
	const char *operand = text + strcspn(text, " ");
	size_t size = read_bytes(strchr(line, '\t') + 1, bytes);
	size_t first = size > 1 && bytes[0] == FWAIT; /* which objdump joins to what follows */
	uint64_t address = strtoull(line, NULL, 16);
	struct instruction found;

	operand += strspn(operand, " ");
	if (decode(bytes + first, size - first - 1, address, &found) ||
	    !decode(bytes + first, sizeof(bytes) - first, address, &found) ||
	    found.length != size - first || found.flow != flow_of(text, operand))
		return false;
	if (found.flow == FLOW_CALL || found.flow == FLOW_JUMP || found.flow == FLOW_BRANCH)
		return found.target == strtoull(operand, NULL, 16);
	return (found.slot | found.reference) ==
	       (remark && (found.flow != FLOW_ON || text_starts_with(text, "lea "))
			? strtoull(remark + 1, NULL, 16)
			: 0);
}

static void the_c_library_decodes_as_objdump_has_it(UNUSED void **state)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *listing = popen("objdump -dw /lib/x86_64-linux-gnu/libc.so.6", "r");
	autofree char *line = NULL;
	size_t capacity = 0, count = 0;

	assert_non_null(listing);
	while (getline(&line, &capacity, listing) > 0) {
		if (strchr(line, '\t') == strrchr(line, '\t'))
			continue;
		if (!agrees(line))
			fail_msg("%s", line);
		count++;
	}
	assert_int_equal(pclose(listing), 0);
	assert_true(count > 100000);
}

static void rare_forms_have_their_lengths(UNUSED void **state)
{
	static const char *const cases[] = {
		"a1 01 02 03 04 05 06 07 08", /* mov from a whole address */
		"67 a1 01 02 03 04",
		"66 b8 01 02",
		"66 48 c7 c0 01 02 03 04",    /* REX.W overrides the prefix */
		"48 66 b8 01 02",	      /* but only if it comes last */
		"66 f7 c0 01 02",	      /* test */
		"f7 d0",		      /* not */
		"c8 01 02 03",		      /* enter */
		"66 0f 78 c0 01 02",	      /* extrq */
		"0f 0f c1 9e",		      /* pfadd */
		"8f e8 78 c2 c1 01",	      /* vprotd */
		"8f ea 78 10 c1 01 02 03 04", /* bextr */
		"62 f5 7c 48 58 c1",	      /* vaddph */
		"c7 f8 01 02 03 04",	      /* xbegin */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint8_t bytes[LONGEST_INSTRUCTION] = { 0 };
		size_t size = read_bytes(cases[i], bytes);
		struct instruction found;

		assert_true(decode(bytes, sizeof(bytes), 0, &found));
		assert_int_equal(found.length, size);
	}
}

static void other_bytes_are_refused(UNUSED void **state)
{
	static const char *const cases[] = {
		"06",	 "ff ff",	"8d c0",
		"f0 90", "66 c5 f8 77", "c4 e0 78 00 c0",
		"0f 04", "d5 00 90",	"66 66 66 66 66 66 66 66 66 66 66 66 66 66 66 90",
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint8_t bytes[2 * LONGEST_INSTRUCTION] = { 0 };
		struct instruction found;

		read_bytes(cases[i], bytes);
		assert_false(decode(bytes, sizeof(bytes), 0, &found));
	}
}

static void what_the_kernel_cannot_step_is_known(UNUSED void **state)
{
	static const struct {
		const char *bytes;
		bool can_probe;
	} cases[] = {
		{ "f3 c3", true },
		{ "f3 0f 1e fa", true },
		{ "a4", true },
		{ "c5 f8 28 c1", true },
		{ "66 0f 6e c6", true },
		{ "f3 a4", false },
		{ "f0 ff 07", false },
		{ "0f 05", false },
		{ "c5 f9 6e c6", false },
		{ "c5 f8 77", false },
		{ "c4 e3 f9 6b c2 10", false }, /* FMA4 */
		{ "8f e9 78 81 c1", false },	/* XOP */
		{ "3e ff e0", false },
		{ "cc", false },
		{ "66 66 48 e8 00 00 00 00", false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint8_t bytes[LONGEST_INSTRUCTION];
		struct instruction found;

		assert_true(decode(bytes, read_bytes(cases[i].bytes, bytes), 0, &found));
		assert_int_equal(found.can_probe, cases[i].can_probe);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_decodes_as_objdump_has_it),
		cmocka_unit_test(rare_forms_have_their_lengths),
		cmocka_unit_test(other_bytes_are_refused),
		cmocka_unit_test(what_the_kernel_cannot_step_is_known),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
