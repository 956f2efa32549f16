#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/planner.h"

#define FUNCTION "traceable f\n"
#define TYPES                                                                            \
	"struct item { long size; }; struct table { long count; struct item *items[4], " \
	"*many[65]; };"
#define TABLE "((struct table *)arg0)"

#define WINDOW "a window over all that the index can be"

static void a_window_is_as_wide_as_the_bounds(UNUSED void **state)
{
	static const struct {
		const char *clause, *fetch;
	} cases[] = {
		{ "{ trace(((long *)arg0)[arg1 & 3]); }", "=+0($arg1):x64[4]" },
		{ "{ trace(((long *)arg0)[arg1 % 5 + 2]); }", "=+16($arg1):x64[5]" },
		{ "{ trace(((long *)arg0)[(uint8_t)arg1 >> 5]); }", "=+0($arg1):x64[8]" },
		{ "{ trace(*((long *)arg0 - (arg1 & 1))); }", "=-8($arg1):x64[2]" },
		{ "/arg1 >= -1 && 6 > arg1/ { trace(((long *)arg0)[arg1]); }",
		  "=-8($arg1):x64[7]" },
		{ "{ this->i = strlen(probefunc); trace(this->i < 3 ? ((long *)arg0)[this->i] : "
		  "0); }",
		  "=+0($arg1):x64[3]" },
		{ "{ trace(" TABLE "->items[arg1]); }", "=+8($arg1):x64[4]" },
		{ "{ trace(*(char *)(arg0 & ~7)); }", "=-7($arg1):x64\n" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf(TYPES "fbt::f:entry %s", cases[i].clause);
		PLANNED(planned, "6.12", FUNCTION, program);

		assert_holds(&planned.routes, ": " WINDOW "\n");
		assert_holds(&planned.writes, cases[i].fetch);
	}
}

static void a_test_bounds_only_what_it_guards(UNUSED void **state)
{
	static const char *const clauses[] = {
		"/arg1 < 4 || arg2/ { trace(((long *)arg0)[arg1]); }",
		"/!(arg1 < 4)/ { trace(((long *)arg0)[arg1]); }",
		"/arg2 < 4/ { trace(((long *)arg0)[arg1]); }",
		"{ trace(arg1 < 4 ? 0 : ((long *)arg0)[arg1]); }",
		"{ trace(((long *)arg0)[i++]); }",
	};

	for (size_t i = 0; i < COUNT_OF(clauses); i++) {
		autofree char *program = xasprintf("int i; fbt::f:entry %s", clauses[i]);
		PLANNED(planned, "5.10", FUNCTION, program);

		assert_holds(&planned.refusal, "not " WINDOW ": the index has no known bounds");
	}
}

static void an_adder_reads_nothing_past_an_array_or_behind_null(UNUSED void **state)
{
	PLANNED(planned, "6.12", FUNCTION,
		TYPES "fbt::f:entry { trace(" TABLE "->items[*(int *)arg1]->size); }");

	assert_holds(&planned.routes, WINDOW ": no pointer can be followed out of a copy\n");
	assert_holds(&planned.writes, " f base=$arg1:u64 index=+0($arg2):s32 p0=$arg2:u64\n");
	assert_holds(&planned.writes, "=base+index*8:onmatch");
	assert_holds(&planned.writes, "&&index>=0&&index<=3&&p0>=4096&&p0<18446744073709547520\n");
}

static void only_a_small_declared_array_has_all_its_pointers_followed(UNUSED void **state)
{
	PLANNED(small, "5.10", FUNCTION,
		TYPES "fbt::f:entry { trace(" TABLE "->items[arg1]->size); }");
	PLANNED(large, "5.10", FUNCTION,
		TYPES "fbt::f:entry { trace(" TABLE "->many[arg1]->size); }");
	PLANNED(undeclared, "5.10", FUNCTION,
		TYPES "fbt::f:entry { trace(((struct item **)arg0)[arg1 & 3]->size); }");

	assert_holds(&small.routes, ": a fetch for each element\n");
	assert_holds(&small.writes, "=+0(+8($arg1)):x64");
	assert_holds(&small.writes, "=+0(+32($arg1)):x64");
	assert_lacks(&small.writes, "+40($arg1)");
	assert_holds(&large.refusal, "not a fetch for each element: there are over 64");
	assert_holds(&undeclared.refusal, "no route can copy its memory");
}

static void the_fields_at_one_sum_are_one_read(UNUSED void **state)
{
	PLANNED(planned, "6.12", FUNCTION,
		"fbt::f:entry { this->p = (long *)(arg0 + arg1); trace(this->p[3] + this->p[1]); "
		"}");

	assert_holds(&planned.writes, "=+8($pointer):x64[3]");
	assert_lacks(&planned.writes, "+24($pointer)");
}

static void a_sum_that_a_variable_only_may_hold_refuses_nothing(UNUSED void **state)
{
	PLANNED(planned, "5.10", FUNCTION,
		"fbt::f:entry { self->p = arg0; trace(*(long *)self->p); self->p += arg1; }");

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_holds(&planned.writes, "=+0($arg1):x64");
}

static void a_window_grows_by_each_length_in_a_header(UNUSED void **state)
{
	PLANNED(planned, "6.12", FUNCTION,
		"fbt::f:entry { this->h = (uint8_t *)(arg0 + arg1);"
		"trace(*(this->h + this->h[4] + this->h[5] + this->h[6])); }");

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_holds(&planned.writes, "=+765($pointer):string");
}

static void sums_of_sums_are_bounded(UNUSED void **state)
{
	STRBUF(program);

	strbuf_puts(&program, "fbt::f:entry { this->p = (long *)arg0;");
	for (int i = 0; i < 100; i++)
		strbuf_puts(&program, "this->p = (long *)this->p[(long)this->p];");
	strbuf_puts(&program, "}");

	PLANNED(planned, "6.12", FUNCTION, program.bytes);

	assert_holds(&planned.refusal, "computed at run time");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_window_is_as_wide_as_the_bounds),
		cmocka_unit_test(a_test_bounds_only_what_it_guards),
		cmocka_unit_test(an_adder_reads_nothing_past_an_array_or_behind_null),
		cmocka_unit_test(only_a_small_declared_array_has_all_its_pointers_followed),
		cmocka_unit_test(the_fields_at_one_sum_are_one_read),
		cmocka_unit_test(a_sum_that_a_variable_only_may_hold_refuses_nothing),
		cmocka_unit_test(a_window_grows_by_each_length_in_a_header),
		cmocka_unit_test(sums_of_sums_are_bounded),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
