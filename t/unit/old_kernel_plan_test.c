/* Plans for Linux 4.9 and 4.19, whose probes have no $argN, constants, arrays or user loads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/planner.h"

#define TRAMPOLINE "symbol ffffffff81000100 T kretprobe_trampoline\n"
#define READ_PATH "syscall::openat:entry { trace(copyinstr(arg1)); }"

static const char *const kernels[] = { "4.9", "4.19" };

static void programs_are_planned_in_the_old_syntax(UNUSED void **state)
{
	static const char *const programs[] = {
		READ_PATH,
		"proc:::exec-success { trace(ppid); trace(uid); trace(curpsinfo->pr_psargs); }",
		"syscall::read:entry { trace(fds[arg0].fi_pathname); trace(cwd); stack(); }",
		"proc:::create, proc:::exit, proc:::exec, sched:::on-cpu { trace(execname); }",
		"io:::start, io:::done, io:::wait-start { trace(args[2]->fi_pathname); }",
		"tcp:::connect-*, tcp:::accept-*, tcp:::state-* { trace(args[3]->tcps_raddr); }",
		"ip:::, udp::: { trace(args[2]->ip_daddr); }",
		"fbt::vfs_read:entry { tracemem(arg1, 2000); }",
	};
	static const char *const newer[] = { "dynamic_events", "$arg", "\\", "[", "ustring", "+u" };

	for (size_t i = 0; i < COUNT_OF(kernels) * COUNT_OF(programs); i++) {
		PLANNED(planned, kernels[i % COUNT_OF(kernels)], TRAMPOLINE,
			programs[i / COUNT_OF(kernels)]);

		assert_string_equal(strbuf_text(&planned.refusal), "");
		assert_holds(&planned.writes, "kprobe_events p:");
		for (size_t j = 0; j < COUNT_OF(newer); j++)
			assert_lacks(&planned.writes, newer[j]);
	}
}

static void a_handler_that_the_kernel_calls_too_waits_for_the_calls_number(UNUSED void **state)
{
	PLANNED(planned, "4.9", NULL, READ_PATH);

	assert_holds(&planned.writes, " sys_openat f0=+0(%si):string");
	assert_holds(&planned.writes,
		     "events/raw_syscalls/sys_enter/filter common_pid!=1&&(id==257)");
}

static void a_requests_error_is_taken_where_the_event_lacks_it(UNUSED void **state)
{
	PLANNED(older, "4.9", NULL, "io:::done { trace(args[0]->b_error); }");
	PLANNED(newer, "4.19", NULL, "io:::done { trace(args[0]->b_error); }");

	assert_holds(&older.writes, " blk_update_request f0=%si:s32");
	assert_lacks(&newer.writes, "blk_update_request");
}

static void what_has_no_exact_route_is_refused(UNUSED void **state)
{
	PLANNED(paging, "4.9", NULL, "vminfo:::pgin { }");
	PLANNED(writes, "4.9", NULL, "sysinfo:::writech { }");
	PLANNED(binder, "4.9", "function binder_ioctl binder_ioctl 0 0\n",
		"syscall::read:entry { trace(fds[0].fi_name); }");
	PLANNED(paths, "4.9", "feature user-loads no plain loads\n", READ_PATH);

	assert_holds(&paging.refusal, "a bio's operation");
	assert_holds(&writes.refusal, "vfs_writev(), but the compiler has inlined it");
	assert_holds(&binder.refusal, "binder changes");
	assert_holds(&paths.refusal, "no plain loads");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_are_planned_in_the_old_syntax),
		cmocka_unit_test(a_handler_that_the_kernel_calls_too_waits_for_the_calls_number),
		cmocka_unit_test(a_requests_error_is_taken_where_the_event_lacks_it),
		cmocka_unit_test(what_has_no_exact_route_is_refused),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
