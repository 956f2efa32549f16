/* Mappings, operands and branch conditions of traced programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend-tracefs/user/instructions.h"
#include "backend-tracefs/user/jit_map.h"
#include "backend-tracefs/user/operand.h"
#include "backend-tracefs/user/space.h"
#include "dcore/base/strbuf.h"
#include "t/unit/page_builder.h"

static void a_mapping_replaces_just_what_it_covers(UNUSED void **state)
{
	enum {
		SIZE = 64
	};
	uint64_t seed = 1, offsets[SIZE] = { 0 };
	struct space *space = space_create(1);

	for (uint64_t round = 1; round < 500; round++) {
		uint64_t start = next_random(&seed) % SIZE;
		uint64_t end = start + next_random(&seed) % (SIZE - start + 1) / 2;

		space_map(space, (struct mapping){ start, end, .offset = round * SIZE });
		for (uint64_t at = start; at < end; at++)
			offsets[at] = round * SIZE + at - start;
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct mapping *found = space_find(space, at);

			assert_int_equal(found ? found->offset + at - found->start : 0,
					 offsets[at]);
		}
	}
	space_free(space);
}

static void files_on_two_devices_are_two_objects(UNUSED void **state)
{
	struct objects objects = { 0 };
	struct object *found[3];

	for (size_t i = 0; i < COUNT_OF(found); i++)
		found[i] = mapping_describe(&objects, (struct mapping){ .end = 1, .is_code = true },
					    (struct mapped_file){ i % 2, 2, "/app" })
				   .object;
	assert_ptr_not_equal(found[0], found[1]);
	assert_ptr_equal(found[0], found[2]);
	objects_free(&objects);
}

static const char *text_of(struct object *object, const struct fetch *fetch)
{
	if (fetch->op == FETCH_CONSTANT)
		return arena_printf(&object->arena, "\\%#llx", (unsigned long long)fetch->number);
	return arena_printf(&object->arena, "%%%s", fetch->name);
}

/* As a fetch, with any index and the lowest bit written in; or empty if it is refused. */
static void assert_operand(struct object *object, const char *text, const char *expected)
{
	struct operand operand;
	STRBUF(found);

	if (operand_parse(&operand, text, object, 100))
		strbuf_puts(&found, "");
	else if (operand.scale)
		strbuf_printf(&found, "%+lld(%s+%s*%u)", (long long)operand.offset,
			      text_of(object, &operand.base), text_of(object, &operand.index),
			      operand.scale);
	else if (operand.is_in_memory)
		strbuf_printf(&found, "%+lld(%s)", (long long)operand.offset,
			      text_of(object, &operand.base));
	else
		strbuf_printf(&found, operand.low_bit ? "%s>>%u" : "%s",
			      text_of(object, &operand.base), operand.low_bit);
	assert_string_equal(strbuf_text(&found), expected);
}

static void operands_become_fetches_or_are_refused(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "%eax", "%ax" },
		{ "%r10b", "%r10" },
		{ "%ah", "%ax>>8" },
		{ "$-1", "\\0xffffffffffffffff" },
		{ "(%rbx)", "+0(%bx)" },
		{ "-0x10(%rbp)", "-16(%bp)" },
		{ "total(%rip)", "+900(%ip)" },
		{ "8+total(%rip)", "+908(%ip)" },
		{ "total-4", "+896(%ip)" },
		{ "(%rax,%rdx,4)", "+0(%ax+%dx*4)" },
		{ "-8(%rsp,%r9)", "-8(%sp+%r9*1)" },
		{ "total(,%rax,8)", "+1000(\\0+%ax*8)" },
		{ "twin(%rip)", "" },
		{ "absent(%rip)", "" },
		{ "(%rax,%rdx,3)", "" },
		{ "(%rax,)", "" },
		{ "%xmm0", "" },
		{ "%fs:8", "" },
		{ "8(", "" },
		{ "(%", "" },
		{ "()", "" },
		{ "", "" },
	};
	struct object *object = object_create("program", 0);

	vec_push(&object->symbols, (struct user_symbol){ 1000, .name = "total" });
	vec_push(&object->symbols, (struct user_symbol){ 2000, .name = "twin" });
	vec_push(&object->symbols, (struct user_symbol){ 3000, .name = "twin" });
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_operand(object, cases[i][0], cases[i][1]);
	object_free(object);
}

static void arm64_operands_do_too(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "x30", "%x30" },
		{ "-7", "\\0xfffffffffffffff9" },
		{ "[x1]", "+0(%x1)" },
		{ "[sp, 16]", "+16(%sp)" },
		{ "[x2, #-8]", "-8(%x2)" },
		{ "[x0, x1]", "+0(%x0+%x1*1)" },
		{ "[x0, x1, lsl 3]", "+0(%x0+%x1*8)" },
		{ "[x0, w1, sxtw 2]", "" },
		{ "[x0, #:lo12:total]", "" },
		{ "x31", "" },
		{ "v0", "" },
		{ "[x0", "" },
	};
	struct object *object = object_create("program", 0);

	object->code = &arm64_instructions;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_operand(object, cases[i][0], cases[i][1]);
	object_free(object);
}

static void write_map(const char *path, const char *mode, const char *text)
{
	FILE *file = fopen(path, mode);

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static const char *generated_name(struct jit_map *map, uint64_t address)
{
	struct symbol_name name;

	return jit_map_name(map, address, &name) ? name.function : "";
}

static void a_map_of_generated_code_may_grow_or_be_rewritten(UNUSED void **state)
{
	autofree char *path = xasprintf("/tmp/perf-%d.map", getpid());
	struct jit_map *map = jit_map_create(getpid());

	write_map(path, "w", "100 10 first\n");
	assert_string_equal(generated_name(map, 0x104), "first");
	write_map(path, "a", "200 10 second\n");
	assert_string_equal(generated_name(map, 0x104), "first");
	assert_string_equal(generated_name(map, 0x204), "second");
	write_map(path, "w", "100 10 compiled again\n300 10 third\n");
	assert_string_equal(generated_name(map, 0x104), "compiled again");
	assert_string_equal(generated_name(map, 0x204), "");
	write_map(path, "a", "2f8 100 larger\n104 4 inner\n400 10 half a li");
	assert_string_equal(generated_name(map, 0x304), "larger");
	assert_string_equal(generated_name(map, 0x320), "larger");
	assert_string_equal(generated_name(map, 0x104), "inner");
	assert_string_equal(generated_name(map, 0x100), "");
	assert_string_equal(generated_name(map, 0x400), "");
	write_map(path, "a", "ne\n");
	assert_string_equal(generated_name(map, 0x400), "half a line");
	for (int i = 1; i <= 5000; i++) {
		autofree char *line = xasprintf("%x 8 one of more than a read takes\n", i << 12);

		write_map(path, "a", line);
	}
	for (int i = 1; i <= 5000; i++)
		assert_string_equal(generated_name(map, i << 12), "one of more than a read takes");
	unlink(path);
	jit_map_free(map);
}

/* With the flags that "cmp" leaves for two bytes, each jump means its comparison. */
static void conditions_mean_their_comparisons(UNUSED void **state)
{
	for (int a = INT8_MIN; a <= INT8_MAX; a++) {
		for (int b = INT8_MIN; b <= INT8_MAX; b++) {
			bool below = (uint8_t)a < (uint8_t)b, negative = (a - b) & 0x80;
			bool overflows = a - b < INT8_MIN || a - b > INT8_MAX;
			uint64_t flags = below | (a == b) << 6 | negative << 7 | overflows << 11;
			const bool taken[] = { overflows, below, a == b, below || a == b,
					       negative,  false, a < b,	 a <= b };

			for (uint8_t condition = 0; condition < 16; condition += 2) {
				assert_int_equal(x86_64_instructions.is_taken(condition, flags),
						 taken[condition / 2]);
				assert_int_equal(x86_64_instructions.is_taken(condition + 1, flags),
						 !taken[condition / 2]);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_just_what_it_covers),
		cmocka_unit_test(files_on_two_devices_are_two_objects),
		cmocka_unit_test(operands_become_fetches_or_are_refused),
		cmocka_unit_test(arm64_operands_do_too),
		cmocka_unit_test(a_map_of_generated_code_may_grow_or_be_rewritten),
		cmocka_unit_test(conditions_mean_their_comparisons),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
