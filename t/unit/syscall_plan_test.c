/* The routes that system calls and threads' names take, planned for the saved kernels. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "t/unit/planner.h"

#define PATH "syscall::openat:entry { trace(copyinstr(arg1)); }"
#define BUFFER                                     \
	"syscall::read:entry { self->p = arg1; } " \
	"syscall::read:return /self->p/ { trace(stringof(copyin(self->p, 8))); }"
#define HANDLER "a kprobe on the call's handler\n"
#define NO_KPROBES "feature kprobe no kprobe events (CONFIG_KPROBE_EVENTS)\n"
#define IN_BP "call-register bp\n"

static void every_kernel_has_a_route_to_memory(UNUSED void **state)
{
	for (const char *const *kernel = saved_kernels; *kernel; kernel++) {
		PLANNED(planned, *kernel, IN_BP, PATH BUFFER);

		assert_string_equal(strbuf_text(&planned.refusal), "");
		assert_holds(&planned.writes, ":ustring");
		/* There, an entry that reads no memory has only that event. */
		if (strcmp(*kernel, "board") != 0)
			assert_lacks(&planned.writes, "raw_syscalls");
	}
}

static void the_handler_stands_in_for_an_eprobe(UNUSED void **state)
{
	static const char *const cases[][2] = { { "5.10", "no event probes" },
						{ "6.1-early", "only one byte" } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		PLANNED(planned, cases[i][0], NULL, PATH);

		assert_holds(&planned.routes, cases[i][1]);
		assert_holds(&planned.routes, "system call entries: " HANDLER);
		assert_holds(&planned.writes, " __x64_sys_openat f0=+0(+104($arg1)):ustring");
		assert_lacks(&planned.writes, "sys_enter_openat");
	}
}

static void a_call_keeps_its_event_if_that_serves(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "6.1", PATH },
		{ "5.10", "syscall::openat:entry { trace(arg1); }" },
		{ "6.1-early", "syscall::futex:entry { trace(*(int *)copyin(arg0, 4)); }" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		PLANNED(planned, cases[i][0], NULL, cases[i][1]);

		assert_holds(&planned.routes, "system call entries: the call's own event\n");
		assert_lacks(&planned.writes, "__x64_sys_");
	}
}

static void with_neither_both_are_named(UNUSED void **state)
{
	PLANNED(planned, "6.1-early", NO_KPROBES, PATH);

	assert_holds(&planned.refusal, "only one byte");
	assert_holds(&planned.refusal, "CONFIG_KPROBE_EVENTS");
}

static void without_hists_a_saved_argument_is_fetched_again(UNUSED void **state)
{
	PLANNED(planned, "5.10", IN_BP, BUFFER);

	assert_holds(&planned.routes, "system call returns: " HANDLER);
	assert_holds(&planned.writes, " __x64_sys_read f0=+0(+104(%bp)):ustring");
	assert_holds(&planned.writes, "sys_enter_read/enable 1\n");
}

static void a_carry_starts_at_the_handler_if_an_eprobe_would_cut_it(UNUSED void **state)
{
	PLANNED(planned, "6.1-early", NULL, BUFFER);

	assert_holds(&planned.writes, " __x64_sys_read value=+104($arg1):u64\n");
	assert_lacks(&planned.writes, "$buf");
}

static void calls_of_32_bits_need_no_dispatcher(UNUSED void **state)
{
	static const char *const kernels[] = { "5.10", "newest" };

	for (size_t i = 0; i < COUNT_OF(kernels); i++) {
		PLANNED(planned, kernels[i], NULL, "syscall::lseek:entry { trace(arg0); }");

		assert_holds(&planned.routes, "entries of 32-bit calls: " HANDLER);
		assert_holds(&planned.writes, " __ia32_compat_sys_lseek ");
		assert_holds(&planned.writes, "&&(f1==19)\n");
		assert_lacks(&planned.writes, "ia32_sys_call");
	}
}

static void
int_0x80_costs_other_calls_nothing_where_the_dispatcher_takes_a_probe(UNUSED void **state)
{
	PLANNED(planned, "6.12", NULL, "syscall:::entry { trace(arg0); }");

	assert_holds(&planned.writes, " ia32_sys_call value=$arg2:s32 ");
	assert_holds(&planned.writes, "/filter segment==51\n");
	assert_lacks(&planned.writes, "__traceiter_");
}

static void a_late_path_comes_from_where_the_users_address_is(UNUSED void **state)
{
	PLANNED(old, "6.12", "function do_getname -\n", PATH);
	PLANNED(new, "newest", "function do_getname do_getname 0 0\n", PATH);

	assert_holds(&old.writes, " do_filp_open f0=$arg2:u64 f1=+8($arg2):u64 ");
	assert_holds(&new.writes, " do_getname f0=$retval:u64 f1=$arg1:u64 ");
}

static void user_data_is_copied_only_for_a_probe_that_can_read_it(UNUSED void **state)
{
	PLANNED(unread, "newest", NULL, PATH);
	PLANNED(read, "newest", NULL,
		PATH "sdt:syscalls::sys_enter_openat { trace(args->__filename_val); }");
	PLANNED(absent, "6.12", NULL, PATH);

	assert_holds(&unread.writes, "_events/syscall_user_buf_size 0\n");
	assert_holds(&read.writes, "sys_enter_openat/enable 1\n");
	assert_lacks(&read.writes, "syscall_user_buf_size");
	assert_lacks(&absent.writes, "syscall_user_buf_size");
}

#define SET_NAME "function __set_task_comm __set_task_comm 0 0\n"
#define RENAME_WITHOUT_PID                                    \
	SAVED_EVENT("task", "task_rename", 9001,              \
		    SAVED_FIELD("char oldcomm[16]", 8, 16, 0) \
			    SAVED_FIELD("char newcomm[16]", 24, 16, 0))

static void a_kprobe_tells_who_is_renamed_only_if_the_event_does_not(UNUSED void **state)
{
	const char *program = "syscall::read:entry { trace(execname); }";
	PLANNED(with_pid, "6.12", SET_NAME, program);
	PLANNED(without, "6.12", SET_NAME RENAME_WITHOUT_PID, program);

	assert_lacks(&with_pid.writes, "__set_task_comm");
	assert_holds(&without.writes, " __set_task_comm f0=");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kernel_has_a_route_to_memory),
		cmocka_unit_test(the_handler_stands_in_for_an_eprobe),
		cmocka_unit_test(a_call_keeps_its_event_if_that_serves),
		cmocka_unit_test(with_neither_both_are_named),
		cmocka_unit_test(without_hists_a_saved_argument_is_fetched_again),
		cmocka_unit_test(a_carry_starts_at_the_handler_if_an_eprobe_would_cut_it),
		cmocka_unit_test(calls_of_32_bits_need_no_dispatcher),
		cmocka_unit_test(
			int_0x80_costs_other_calls_nothing_where_the_dispatcher_takes_a_probe),
		cmocka_unit_test(a_late_path_comes_from_where_the_users_address_is),
		cmocka_unit_test(user_data_is_copied_only_for_a_probe_that_can_read_it),
		cmocka_unit_test(a_kprobe_tells_who_is_renamed_only_if_the_event_does_not),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
