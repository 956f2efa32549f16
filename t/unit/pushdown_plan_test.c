/* Where clauses run and what is written for them, planned for a saved kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/planner.h"

#define BEGUN "sdt:disk::begun "
#define DONE "sdt:disk::done "
#define ENTER "sdt:syscalls::enter "
#define LEAVE "sdt:syscalls::leave "

#define SECTOR SAVED_FIELD("u64 sector", 8, 8, 0)
#define NUMBER SAVED_FIELD("int number", 8, 4, 1)
#define NO_KPROBES "feature kprobe no kprobe events (CONFIG_KPROBE_EVENTS)\n"
#define EVENTS                                                               \
	SAVED_EVENT("disk", "begun", 9001,                                   \
		    SECTOR SAVED_FIELD("s8 error", 16, 1, 1)                 \
			    SAVED_FIELD("__data_loc char[] path", 20, 4, 0)) \
	SAVED_EVENT("disk", "done", 9002, SECTOR)                            \
	SAVED_EVENT("syscalls", "enter", 9003, NUMBER)                       \
	SAVED_EVENT("syscalls", "leave", 9004, NUMBER)

static struct planned plan_program(const char *program)
{
	struct planned planned = plan_for_kernel("6.12", NO_KPROBES EVENTS, program);

	assert_string_equal(strbuf_text(&planned.refusal), "");
	return planned;
}

static void assert_places(const char *program, const char *part)
{
	struct planned planned = plan_program(program);

	assert_holds(&planned.places, part);
	planned_free(&planned);
}

static void assert_writes(const char *program, const char *part)
{
	struct planned planned = plan_program(program);

	assert_holds(&planned.writes, part);
	planned_free(&planned);
}

#define REQUIRE_KERNEL "#pragma D option pushdown=require\n"
#define TIMER(start, stop)                    \
	start "{ self->t = timestamp; }" stop \
	      "/self->t/ { @ = sum(timestamp - self->t); self->t = 0; }"

static void a_clause_is_lowered_only_if_nothing_could_differ(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ BEGUN "{ @[cpu] = count(); } END { trunc(@, 1); }", "kernel; its probes fire" },
		{ BEGUN "{ @ = count(); } tick-1s { printa(@); }", "read before END" },
		{ BEGUN "{ @ = count(); } tick-1s { exit(0); }", "would go on counting" },
		{ BEGUN "{ @ = count(); }" DONE "{ exit(0); }", "would go on counting" },
		{ BEGUN "{ @[args->path] = count(); }", "cannot show every string" },
		{ BEGUN "{ @ = sum(arg0 / 10); }", "division is not exact" },
		{ BEGUN "/arg0 < arg1/ { @ = count(); }", "no filter can make this test" },
		{ BEGUN "{ this->n = arg0; @ = count(); }" BEGUN "{ trace(this->n); }", "this->" },
		{ BEGUN "{ @[arg0, arg1, tid, cpu] = count(); }", "at most three keys" },
		{ BEGUN "{ @[args->sector] = count(); }", "more than a table has rows" },
		{ BEGUN "{ @[args->error] = quantize(arg0); } END { }", "kernel; its" },
		{ "syscall::getpriority:return { @[errno] = count(); } END { }", "kernel; its" },
		{ BEGUN "{ @a = count(); @b = count(); @c = count(); @d = count(); }",
		  "times as much in the kernel" },
		{ "#pragma D option bufpolicy=fill\n" BEGUN "{ @ = count(); }", "bufpolicy=fill" },
		{ TIMER(ENTER, LEAVE), "times as much in the kernel" },
		{ REQUIRE_KERNEL TIMER(ENTER, LEAVE), "kernel; kernel" },
		{ TIMER(ENTER, DONE), "must be zeroed in each new thread" },
		{ REQUIRE_KERNEL BEGUN "{ @ = count(); } tick-1s { clear(@); }", "kernel; its" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_places(cases[i][0], cases[i][1]);
}

#define NO_HISTS "feature hist-arithmetic no hist triggers (CONFIG_HIST_TRIGGERS)\n"
#define NO_EPROBES "feature eprobe no event probes (CONFIG_PROBE_EVENTS)\n"

static void a_refusal_names_the_feature_that_is_missing(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{ NO_HISTS EVENTS, BEGUN "{ @ = count(); }", "CONFIG_HIST_TRIGGERS" },
		{ NO_EPROBES EVENTS, BEGUN "{ @[execname] = count(); }", "CONFIG_PROBE_EVENTS" },
		{ NO_EPROBES EVENTS, BEGUN "{ @ = count(); }" DONE "/pid == 7/ { exit(0); }",
		  "CONFIG_PROBE_EVENTS" },
		{ NO_EPROBES EVENTS, TIMER(ENTER, LEAVE), "CONFIG_PROBE_EVENTS" },
		{ NO_KPROBES EVENTS, TIMER(ENTER, DONE), "CONFIG_KPROBE_EVENTS" },
		{ NO_KPROBES EVENTS, TIMER(BEGUN, LEAVE), "CONFIG_KPROBE_EVENTS" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf(REQUIRE_KERNEL "%s", cases[i][1]);
		PLANNED(planned, "6.12", cases[i][0], program);

		assert_holds(&planned.refusal, cases[i][2]);
	}
}

static void without_hists_the_vm_counts(UNUSED void **state)
{
	PLANNED(planned, "5.10", EVENTS, BEGUN "{ @ = count(); }");

	assert_holds(&planned.places, "no hist triggers");
	assert_holds(&planned.writes, "disk/begun/enable 1\n");
}

static void a_hist_on_a_synthetic_event_is_removed_before_its_instance(UNUSED void **state)
{
	PLANNED(planned, "6.12", NULL,
		REQUIRE_KERNEL "syscall::write:entry { @ = quantize(arg2); }");

	assert_holds(&planned.undos, "events/synthetic/");
}

static void a_table_has_the_rows_that_it_can_need(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ BEGUN "{ @[args->sector] = count(); }", "keys=sector:size=32768 " },
		{ BEGUN "{ @[(char)args->sector] = count(); }", "keys=sector:size=32768 " },
		{ BEGUN "{ @[arg1] = quantize(arg0); }",
		  "keys=error,sector.log2,common_cpu:size=32768 " },
		{ BEGUN "{ @ = lquantize(arg0, 0, 50000, 10); }",
		  ".buckets=10,common_cpu:size=10000 " },
		{ BEGUN "{ @ = lquantize(arg0, -5, 4085, 10); }",
		  "keys=sector,common_cpu:size=8180 " },
		{ BEGUN "{ @ = count(); }", "keys=common_cpu:size=" },
		{ BEGUN "{ @ = lquantize(arg0, 0, 20, 10); }", ".buckets=10,common_cpu:size=" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf(REQUIRE_KERNEL "%s", cases[i][0]);

		assert_writes(program, cases[i][1]);
	}
}

#define NOT_TRACER "/filter (common_pid!=1||common_flags&88)"

static void a_filter_keeps_every_firing_that_could_be_noticed(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "/arg0 == 7 && arg0 % 3/", "&&(sector==7)" },
		{ "/arg0 % 3 && arg0 == 7/", "&&(sector==7)" },
		{ "/arg0 == 7 || arg0 % 3/", "" },
		{ "/100 / arg1 && arg0 == 7/", "" },
		{ "/n++ && arg0 == 7/", "" },
		{ "/arg0 == 7 && n++/", "&&(sector==7)" },
		{ "/arg1 == 300/", "&&(CPU<0)" },
		{ "/arg1 != 300/", "" },
		{ "/execname == \"a\\nb\"/", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *program = xasprintf("int n;" BEGUN "%s { trace(1); }", cases[i][0]);
		autofree char *write = xasprintf("begun" NOT_TRACER "%s\n", cases[i][1]);

		assert_writes(program, write);
	}
}

#define SETTER BEGUN "/execname == \"sh\"/ { self->x = 1; }"
#define GETTER DONE "/self->x/ { trace(1); self->x = 0; }"

static void a_name_is_inherited_only_if_every_setter_tests_it(UNUSED void **state)
{
	assert_writes(SETTER GETTER, "done" NOT_TRACER "&&(COMM==\"sh\")\n");
	assert_writes(SETTER GETTER,
		      "enable_event:disk:done if oldcomm==\"sh\"&&newcomm!=\"sh\"\n");
	assert_writes(SETTER GETTER BEGUN "/arg0/ { self->x++; }", "done" NOT_TRACER "\n");
	assert_writes(SETTER DONE "/!self->x/ { trace(1); }", "done" NOT_TRACER "\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clause_is_lowered_only_if_nothing_could_differ),
		cmocka_unit_test(a_refusal_names_the_feature_that_is_missing),
		cmocka_unit_test(without_hists_the_vm_counts),
		cmocka_unit_test(a_hist_on_a_synthetic_event_is_removed_before_its_instance),
		cmocka_unit_test(a_table_has_the_rows_that_it_can_need),
		cmocka_unit_test(a_filter_keeps_every_firing_that_could_be_noticed),
		cmocka_unit_test(a_name_is_inherited_only_if_every_setter_tests_it),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
