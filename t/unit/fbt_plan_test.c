#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/planner.h"

#define FUNCTIONS                                                                        \
	"traceable f\ntraceable f.isra.0\ntraceable f.constprop.1\ntraceable f.part.0\n" \
	"traceable g.llvm.42\n"

static void the_arguments_of_a_copy_are_refused(UNUSED void **state)
{
	static const char *const programs[] = {
		"fbt::f.isra.0:entry { trace(arg0); }",
		"fbt::f.isra.0:entry { trace(args[0]); }",
		"fbt::f.isra.0:return { trace(arg1); }",
		"fbt::f.constprop.1:entry /arg2/ { @ = count(); }",
		"fbt::f.part.0:entry { trace(*(int *)arg1); }",
		"fbt::f.*:entry { @ = sum(arg0); }",
	};

	for (const char *const *kernel = saved_kernels; *kernel; kernel++) {
		for (size_t i = 0; i < COUNT_OF(programs); i++) {
			PLANNED(planned, *kernel, FUNCTIONS, programs[i]);

			assert_holds(&planned.refusal, "the compiler made this function out of");
			assert_string_not_equal(strbuf_text(&planned.places), "kernel");
		}
	}
}

static void all_else_about_a_copy_can_be_traced(UNUSED void **state)
{
	PLANNED(planned, "6.12", FUNCTIONS,
		"fbt::f.*: { trace(tid); } fbt::f.*:return { trace(arg0); }"
		"fbt::f:entry, fbt::g.llvm.42:entry { trace(arg0); }");

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_holds(&planned.writes, " f.isra.0\n");
	assert_holds(&planned.writes, " g.llvm.42 f0=$arg1");
}

static void a_pattern_leaves_out_the_copies_whose_values_it_reads(UNUSED void **state)
{
	PLANNED(planned, "6.12", FUNCTIONS, "fbt::f*:entry { } fbt::f*:return { trace(arg1); }");

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_holds(&planned.writes, " f f0=%ax");
	assert_lacks(&planned.writes, " f.");
}

static void rawfbt_reads_the_registers_of_a_copy(UNUSED void **state)
{
	PLANNED(raw, "6.12", FUNCTIONS, "rawfbt::f.isra.0:entry { trace(arg1); }");
	PLANNED(typed, "6.12", FUNCTIONS, "rawfbt::f:entry { trace(args[0]); }");

	assert_holds(&raw.writes, " f.isra.0 f0=$arg2");
	assert_holds(&typed.refusal, "args[0]");
}

static void a_description_of_everything_is_refused(UNUSED void **state)
{
	PLANNED(empty, "6.12", FUNCTIONS, "::: { }");
	PLANNED(starred, "5.10", FUNCTIONS, "*:*:*:* { }");

	assert_holds(&empty.refusal, "it matches every probe that there is");
	assert_holds(&starred.refusal, "it matches every probe that there is");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_arguments_of_a_copy_are_refused),
		cmocka_unit_test(all_else_about_a_copy_can_be_traced),
		cmocka_unit_test(a_pattern_leaves_out_the_copies_whose_values_it_reads),
		cmocka_unit_test(rawfbt_reads_the_registers_of_a_copy),
		cmocka_unit_test(a_description_of_everything_is_refused),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
