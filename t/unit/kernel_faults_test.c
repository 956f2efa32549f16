/* What is planned for kernels with faults that none of the test kernels has, or that only one has.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend-tracefs/capture/kernel_stack.h"
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/system/releases.h"
#include "t/unit/described_system.h"
#include "t/unit/planner.h"

#define LACKS(title) "feature " title " no " title "\n"
#define TRAMPOLINE "symbol ffffffff81000100 T kretprobe_trampoline\n"
#define READ_PATH "syscall::openat:entry { trace(copyinstr(arg1)); }"
#define FAULTING_ENTRY "fbt::vfs_read:entry { trace(arg0 == 777 && *(int *)0x10000000); }"
#define RETURN "fbt::vfs_read:return { trace(arg1); }"

static void eprobes_are_trusted_only_in_fixed_releases(UNUSED void **state)
{
	static const char *const unsafe[] = { "5.14.0-70.el9.x86_64", "5.15", "5.15.79-v8+",
					      "5.16.0", "5.19.17" };
	static const char *const safe[] = { "5.15.80", "5.15.167.4-microsoft", "6.0.0-rc7",
					    "6.1.0-9-amd64", "10.0" };

	for (size_t i = 0; i < COUNT_OF(unsafe); i++)
		assert_true(eprobes_may_crash(unsafe[i], ""));
	for (size_t i = 0; i < COUNT_OF(safe); i++)
		assert_false(eprobes_may_crash(safe[i], ""));
	assert_true(
		eprobes_may_crash("5.15.0-25-generic", "Ubuntu 5.15.0-25.25-generic 5.15.30\n"));
	assert_false(
		eprobes_may_crash("5.15.0-91-generic", "Ubuntu 5.15.0-91.101-generic 5.15.131\n"));
}

static void a_uprobe_fetches_no_string_where_that_can_overrun(UNUSED void **state)
{
	static const char *const unsafe[] = { "5.15.170", "6.1.99", "6.5.0", "6.6.30", "6.11.2" };
	static const char *const safe[] = { "6.1.119", "6.6.80", "6.12.0", "7.2.13+deb14" };

	for (size_t i = 0; i < COUNT_OF(unsafe); i++)
		assert_true(uprobe_strings_may_overrun(unsafe[i], ""));
	for (size_t i = 0; i < COUNT_OF(safe); i++)
		assert_false(uprobe_strings_may_overrun(safe[i], ""));
	assert_false(uprobe_strings_may_overrun("6.1.0-47-amd64", " 6.1.170-1"));
}

static void an_eprobe_that_takes_no_condition_still_hides_the_tracer(UNUSED void **state)
{
	PLANNED(with, "6.12", NULL, READ_PATH);
	PLANNED(without, "6.12", LACKS("eprobe-filter"), READ_PATH);

	assert_holds(&with.writes, ":string if common_pid!=1\n");
	assert_lacks(&without.writes, ":string if ");
	assert_holds(&without.writes, "/events/g/g_1/filter common_pid!=1\n");
}

/* Returns how many eprobes there are. */
static int assert_eprobes_keep_to_one_instance(const char *writes)
{
	int count = 0;

	for (const char *at = writes; (at = strstr(at, " e:")); at++, count++) {
		autofree char *folder =
			xasprintf("/events/%.*s/", (int)strcspn(at + 3, " "), at + 3);
		autofree char *first = NULL;

		for (const char *use = writes; (use = strstr(use, folder)); use++) {
			const char *line = (const char *)memrchr(writes, '\n', use - writes) + 1;
			autofree char *instance = xasprintf("%.*s", (int)(use - line), line);

			first = first ?: xstrdup(instance);
			assert_string_equal(instance, first);
		}
		assert_non_null(first);
	}
	return count;
}

static void no_eprobe_is_used_in_two_instances(UNUSED void **state)
{
	static const char *const programs[] = {
		"syscall::openat:entry /execname == \"cat\"/ { trace(copyinstr(arg1)); }",
		"syscall::openat:entry /pid == $target/ { trace(copyinstr(arg1)); stack(); }"
		"syscall::openat:entry { @[execname] = count(); }",
		"syscall::read:entry { self->p = arg1; }"
		"syscall::read:return /execname == \"cat\"/ { trace(copyinstr(self->p)); }",
		"sdt:task::task_newtask { trace(*(int *)arg2); trace(execname); }",
	};

	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		PLANNED(planned, "6.12", LACKS("stack-trigger"), programs[i]);

		assert_string_equal(strbuf_text(&planned.refusal), "");
		assert_true(assert_eprobes_keep_to_one_instance(planned.writes.bytes) > 0);
	}
}

static void user_memory_is_read_by_marked_words_where_an_array_would_be_stale(UNUSED void **state)
{
	PLANNED(arrays, "6.12", NULL, READ_PATH);
	PLANNED(words, "6.12", LACKS("user-loads"), READ_PATH);
	PLANNED(large, "6.12", LACKS("user-loads"),
		"syscall::write:entry { tracemem(copyin(arg1, 2000), 2000); }");

	assert_holds(&arrays.writes, "=+0($filename):x64[32]");
	assert_lacks(&words.writes, "($filename):x64[");
	assert_holds(&words.writes, "=+u0($filename):x64 ");
	assert_holds(&words.writes, "=+u248($filename):x64 ");
	assert_holds(&large.writes, "=+u1992($buf):x64");
}

static void an_offset_that_the_kernel_would_cut_is_refused(UNUSED void **state)
{
	PLANNED(planned, "6.12", NULL,
		"fbt::vfs_read:entry { trace(*(int *)(arg1 + 0x100000000)); }");

	assert_holds(&planned.refusal, "more than 2 GiB");
}

static void faults_are_kept_out_of_the_count_of_misses(UNUSED void **state)
{
	PLANNED(faulting, "6.12", LACKS("kprobe-misses"), FAULTING_ENTRY);
	PLANNED(plain, "6.12", LACKS("kprobe-misses"), "fbt::vfs_read:entry { trace(arg1); }");
	PLANNED(handler, "5.10", NULL, READ_PATH);
	PLANNED(exact, "6.12", NULL, FAULTING_ENTRY);

	assert_holds(&faulting.writes, " p:g/g_1 vfs_read+0x5\n");
	assert_holds(&faulting.writes, "g_stopped/events/g/g_1/enable 1\n");
	assert_lacks(&plain.writes, "+0x5");
	assert_holds(&handler.writes, " __x64_sys_openat ");
	assert_lacks(&handler.writes, "__x64_sys_openat+0x5");
	assert_lacks(&exact.writes, "+0x5");
}

static void returns_with_no_slot_are_seen_by_an_older_kprobe(UNUSED void **state)
{
	PLANNED(in_vm, "6.12", LACKS("return-misses") TRAMPOLINE, RETURN);
	PLANNED(in_kernel, "6.12", LACKS("return-misses") TRAMPOLINE,
		"#pragma D option pushdown=require\nfbt::vfs_read:return { @ = count(); }");
	PLANNED(hidden, "6.12", LACKS("return-misses"), RETURN);

	assert_holds(&in_vm.writes, " p:g/g_1 vfs_read+0x0 f0=+0(%sp):u64\ndynamic_events r4096:");
	assert_holds(&in_vm.writes, "f0!=0xffffffff81000100");
	assert_holds(&in_kernel.writes, " vfs_read+0x0 f0=+0(%sp):u64\ndynamic_events r4096:");
	assert_holds(&hidden.refusal, "cannot trace the return of vfs_read: no return-misses");
}

static void a_kretprobe_is_given_slots_only_where_they_are_understood(UNUSED void **state)
{
	PLANNED(planned, "6.12", LACKS("return-slots"), RETURN);

	assert_holds(&planned.writes, " r:g/g_1 vfs_read ");
}

static void stacks_stay_out_of_the_top_level_buffer(UNUSED void **state)
{
	const char *program = "fbt::vfs_read:entry { stack(); } fbt::do_sys_openat2:entry {}";
	PLANNED(trigger, "6.12", NULL, program);
	PLANNED(option, "6.12", LACKS("stack-trigger"), program);

	assert_holds(&trigger.writes, "/trigger stacktrace");
	assert_lacks(&option.writes, "/trigger");
	assert_holds(&option.writes, "g_stacks/trace_options stacktrace\n");
	assert_holds(&option.writes, "g_stacks/events/g/g_2/enable 1\n");
	assert_holds(&option.writes, "g_events/trace_options nostacktrace\n");
	assert_holds(&option.writes, "g_events/events/g/g_1/enable 1\n");
}

static void a_returns_stack_is_taken_by_a_newer_kprobe_at_the_entry(UNUSED void **state)
{
	PLANNED(planned, "6.12", LACKS("return-stacks"), "fbt::vfs_read:return { stack(); }");

	assert_holds(&planned.writes, " r4096:g/g_1 vfs_read f0=%sp:u64\n");
	assert_holds(&planned.writes, " p:g/g_2 vfs_read f0=%sp:u64\n");
	assert_holds(&planned.writes, "/g_2/trigger stacktrace");
	assert_lacks(&planned.writes, "/g_1/trigger");
}

#define TWO_SHOWS(start, first, second)                                                      \
	LACKS("unique-names")                                                                \
	"traceable show\nsymbol " start " T _stext\nsymbol " first " t show\nsymbol " second \
	" t show\nsymbol ffffffff82000000 T _etext\n"

static void a_name_that_occurs_twice_is_never_given_to_a_kprobe(UNUSED void **state)
{
	const char *program = "fbt::show:entry { trace(arg0); }";
	PLANNED(placed, "6.12",
		TWO_SHOWS("ffffffff81000000", "ffffffff81000010", "ffffffff81000020"), program);
	PLANNED(hidden, "6.12", TWO_SHOWS("0", "0", "0"), program);
	PLANNED(in_module, "6.12", "traceable show [disk]\ntraceable show [disk]\n", program);

	assert_holds(&placed.writes, " _stext+16 ");
	assert_holds(&placed.writes, " _stext+32 ");
	assert_holds(&hidden.refusal, "several functions are named show");
	assert_holds(&in_module.refusal, "several functions are named show");
}

/* `names` are a stack's frames, of which only the last is the probed function's caller. */
static void assert_only_caller_is_left(const char *const *names, size_t count)
{
	uint64_t record[16] = { [1] = count };
	struct options options;
	STRBUF(symbols);

	for (size_t i = 0; i < count; i++) {
		record[2 + i] = 0xffff800000000000 + 0x100 * i;
		strbuf_printf(&symbols, "symbol %llx t %s\n", (long long)record[2 + i], names[i]);
	}
	options_init(&options);

	struct system *system = described_system_create("6.12", symbols.bytes, &options);
	struct kernel_stack *decoder = kernel_stack_create(system);
	struct stack_trace stack = kernel_stack_decode(
		decoder, (struct site){ SITE_FUNCTION, .name = "probed" },
		(struct hit_part){ (const uint8_t *)record, sizeof(record) }, 0);

	assert_int_equal(stack.depth, 1);
	assert_int_equal(stack.frames[0], record[1 + count]);
	kernel_stack_free(decoder);
	system_free(system);
}

static void arm64s_breakpoint_frames_are_left_out(UNUSED void **state)
{
	static const char *const stacks[][8] = {
		{ "kprobe_breakpoint_handler", "call_break_hook", "brk_handler",
		  "do_debug_exception", "el1_sync_handler", "el1_sync", "probed", "caller" },
		{ "kprobe_brk_handler", "call_el1_break_hook", "do_el1_brk64", "el1_brk64",
		  "el1h_64_sync_handler", "el1h_64_sync", "probed", "caller" },
	};

	for (size_t i = 0; i < COUNT_OF(stacks); i++)
		assert_only_caller_is_left(stacks[i], COUNT_OF(stacks[i]));
}

static void so_is_a_trampoline_that_seems_to_lie_in_a_module(UNUSED void **state)
{
	static const char *const stack[] = { "kprobe_ftrace_handler", "last_in_module", "probed",
					     "caller" };

	assert_only_caller_is_left(stack, COUNT_OF(stack));
}

/* Whether a witness of length 0 is taken for an empty string, given what else its record shows. */
static bool is_empty_string(const char *kernel, uint32_t sentinel_length, uint32_t room)
{
	enum {
		FIXED = 16,
		ADDRESS = 0x10000
	};
	const struct event_field sentinel = { .offset = 12, .size = 4 };
	const uint32_t record[8] = { ADDRESS, 0, FIXED, sentinel_length << 16 | FIXED };
	struct options options;

	options_init(&options);

	struct plan plan = { .system = described_system_create(kernel, NULL, &options) };
	struct run run = { .plan = &plan };
	struct tap tap = { &plan, .site = { SITE_FUNCTION, .name = "vfs_read" } };
	const struct memory_capture *memory =
		tap_read(&tap, (struct place){ ARG(1), .space = SPACE_USER }, 8, true);
	struct part *data = tap.parts.items[0], *witness = tap.parts.items[1];
	struct capture **fetches = witness->captures.items;
	struct event_format format = { .fixed_size = FIXED };
	struct hit_part parts[] = { { (const uint8_t *)record, FIXED },
				    { (const uint8_t *)record, FIXED + room } };
	struct snapshot snapshot;

	witness->format = &format;
	witness->sentinel = fetches[0]->next_text = &sentinel;
	fetches[0]->field = (struct event_field){ .offset = 8, .size = 4 };
	fetches[1]->field = data->captures.items[0]->field = (struct event_field){ .size = 4 };

	bool is_read = hit_snapshot(&(struct hit){ &run, .parts = parts }, memory, &snapshot);

	tap_free(&tap);
	arena_free(&plan.arena);
	system_free(plan.system);
	return is_read;
}

static void an_empty_string_is_told_from_a_fault_before_and_after_july_2023(UNUSED void **state)
{
	assert_true(is_empty_string("6.12", 1, 4));
	assert_true(is_empty_string("6.12", 0, 4));
	assert_false(is_empty_string("6.12", 0, 0));
	/* Room for "(fault)". */
	assert_false(is_empty_string("6.12", 0, 8));
	/* A string of two characters that was unmapped after it had been measured. */
	assert_false(is_empty_string("6.12", 3, 4));
	/* The oldest kernels set a byte aside for a fault too, and give every string a length. */
	assert_false(is_empty_string("4.9", 0, 4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(eprobes_are_trusted_only_in_fixed_releases),
		cmocka_unit_test(a_uprobe_fetches_no_string_where_that_can_overrun),
		cmocka_unit_test(an_eprobe_that_takes_no_condition_still_hides_the_tracer),
		cmocka_unit_test(no_eprobe_is_used_in_two_instances),
		cmocka_unit_test(user_memory_is_read_by_marked_words_where_an_array_would_be_stale),
		cmocka_unit_test(an_offset_that_the_kernel_would_cut_is_refused),
		cmocka_unit_test(faults_are_kept_out_of_the_count_of_misses),
		cmocka_unit_test(returns_with_no_slot_are_seen_by_an_older_kprobe),
		cmocka_unit_test(a_kretprobe_is_given_slots_only_where_they_are_understood),
		cmocka_unit_test(stacks_stay_out_of_the_top_level_buffer),
		cmocka_unit_test(a_returns_stack_is_taken_by_a_newer_kprobe_at_the_entry),
		cmocka_unit_test(a_name_that_occurs_twice_is_never_given_to_a_kprobe),
		cmocka_unit_test(arm64s_breakpoint_frames_are_left_out),
		cmocka_unit_test(so_is_a_trampoline_that_seems_to_lie_in_a_module),
		cmocka_unit_test(an_empty_string_is_told_from_a_fault_before_and_after_july_2023),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
