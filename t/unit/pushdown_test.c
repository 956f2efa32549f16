/* Filters are evaluated as the kernel would, and compared with what D means. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "histtrigger/read/hist_file.h"
#include "t/workloads/seeded.h"

enum {
	ROUNDS = 20000
};

static bool passes(const struct condition *condition, uint64_t raw)
{
	if (condition->kind == CONDITION_AND)
		return passes(condition->left, raw) && passes(condition->right, raw);
	if (condition->kind == CONDITION_OR)
		return passes(condition->left, raw) || passes(condition->right, raw);
	if (condition->kind != CONDITION_TEST)
		return condition->kind == CONDITION_TRUE;

	const struct input *input = condition->input;
	const char *test = condition->test, *digits = test + strspn(test, "=<>&");
	uint64_t constant = strtoull(digits, NULL, 0);
	int64_t field = scalar_narrow(raw, input->size, input->is_signed);
	int order = input->is_signed ? (field > (int64_t)constant) - (field < (int64_t)constant)
				     : ((uint64_t)field > constant) - ((uint64_t)field < constant);

	/* The kernel would cut the constant, or refuse its sign. */
	assert_int_equal(constant, scalar_narrow(constant, input->size, input->is_signed));
	assert_true(input->is_signed || *digits != '-');
	if (*test == '&')
		return !!(field & constant) != condition->is_negated;
	return (*test == '='   ? !order
		: *test == '<' ? order <= 0
			       : order >= 0) != condition->is_negated;
}

static void every_cast_of_every_field_is_tested_exactly(UNUSED void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int round = 0; round < ROUNDS; round++) {
		struct input input = { INPUT_FIELD, "x", .size = 1U << pick(seed, 4),
				       .is_signed = pick(seed, 2) };
		unsigned size = 1U << pick(seed, 4);
		bool is_signed = pick(seed, 2);
		struct operand operand = operand_of(&input);
		int64_t low = edge_value(seed), high = pick(seed, 4) ? edge_value(seed) : low;
		struct arena arena = { 0 };

		if (!operand_narrow(&operand, size, is_signed))
			continue;

		const struct condition *between = condition_between(&arena, &operand, low, high);
		const struct condition *outside = condition_not(&arena, between);
		const struct condition *has_bit = condition_any_bit(&arena, &operand, low);

		for (int i = 0; i < 30; i++) {
			uint64_t raw = i < 6 ? (uint64_t)(i & 1 ? low : high) + i / 2 - 1
					     : (uint64_t)edge_value(seed);
			int64_t value = scalar_narrow(
				scalar_narrow(raw, input.size, input.is_signed), size, is_signed);

			assert_int_equal(operand_value(&operand, raw), value);
			assert_int_equal(passes(between, raw), low <= value && value <= high);
			assert_int_equal(passes(outside, raw), value < low || high < value);
			assert_int_equal(passes(has_bit, raw), !!(value & low));
		}
		arena_free(&arena);
	}
}

static void text_that_no_filter_can_hold_is_refused(UNUSED void **state)
{
	const struct input name = { INPUT_NAME, "COMM", .size = NAME_SIZE, .is_text = true };
	struct arena arena = { 0 };

	assert_string_equal(condition_text_is(&arena, &name, "a\"||b")->test, "=='a\"||b'");
	assert_null(condition_text_is(&arena, &name, "a\"b'c"));
	assert_null(condition_text_is(&arena, &name, "a\nb"));
	assert_int_equal(condition_text_is(&arena, &name, "sixteen_letters!")->kind,
			 CONDITION_FALSE);
	arena_free(&arena);
}

static void list_row(void *context, UNUSED const struct hist_counter *counter,
		     const struct hist_row *row)
{
	strbuf_printf(context, "[%.*s] %d %d;", (int)row->cells[0].length, row->cells[0].text,
		      (int)row->cells[1].number, (int)row->count);
}

static void list_dropped(void *context, UNUSED const struct hist_counter *counter, uint64_t count,
			 bool is_full)
{
	strbuf_printf(context, " dropped %d, %s", (int)count, is_full ? "full" : "with room");
}

static void text_cannot_imitate_a_row_or_a_table(UNUSED void **state)
{
	const struct input path = { .is_text = true }, number = { .size = 8 };
	struct hist_counter counter = { .columns = { { .input = &path },
						     { &number, .style = COLUMN_LOG2 } },
					.column_count = 2,
					.tag = "t_1" };
	struct hist_counter *counters[] = { &counter };
	STRBUF(seen);
	struct hist_visitor visitor = { list_row, list_dropped, &seen };
	autofree char *file = xasprintf(
		"# trigger info: hist:name=t_10:keys=0 if a==\":t_1:\"\n#\n\n{ : 0 } hitcount: "
		"9\n\n"
		"Totals:\n    Dropped: 8\n\n# trigger info: "
		"hist:name=t_1:keys=p,n.log2:size=2\n#\n\n"
		"{ p: %-50s, n: ~ 2^3  } hitcount:          5\n\nTotals:\n    Dropped: 7\n",
		"x, n: ~ 2^9\n\nTotals:\n# trigger info: hist:name=t_1:");

	assert_true(hist_file_parse(file, counters, 1, &visitor));
	assert_string_equal(seen.bytes, "[x, n: ~ 2^9\n\nTotals:\n# trigger info: hist:name=t_1:] "
					"3 5; dropped 7, with room");
	for (size_t length = strlen(file) - 2; length > 0; length--) {
		file[length] = '\0';
		assert_false(hist_file_parse(file, counters, 1, &visitor));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cast_of_every_field_is_tested_exactly),
		cmocka_unit_test(text_that_no_filter_can_hold_is_refused),
		cmocka_unit_test(text_cannot_imitate_a_row_or_a_table),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
