/* Plans for a kernel with no types, hist triggers or events for single system calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "t/unit/planner.h"

#define NO_DISK "member bio.bi_io_vec - the layout test 'disk-read' could not be run: no disk\n"

static void the_stable_providers_and_variables_need_no_types(UNUSED void **state)
{
	static const char *const programs[] = {
		"proc:::exec-success { trace(ppid); trace(uid); trace(curpsinfo->pr_psargs); }",
		"syscall::openat:entry { trace(copyinstr(arg1)); trace(cwd); trace(root); }",
		"syscall::openat:entry { stack(); }",
		"syscall::read:entry { trace(fds[arg0].fi_pathname); trace(fds[arg0].fi_oflags); }",
		"proc:::create, proc:::exit, proc:::exec, sched:::on-cpu { trace(execname); }",
		"io:::start, io:::done, io:::wait-start { trace(args[2]->fi_pathname); }",
		"tcp:::connect-*, tcp:::accept-*, tcp:::send { trace(args[4]->tcp_dport); }",
		"ip:::, udp::: { trace(args[2]->ip_daddr); }",
		"vminfo:::pgpgin, fsinfo:::read { trace(pid); }",
		"fbt::vfs_read:entry { trace(((struct sock_common *)arg0)->skc_num); }",
	};

	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		PLANNED(planned, "board", NULL, programs[i]);

		assert_string_equal(strbuf_text(&planned.refusal), "");
	}
}

/* This kernel's compiler has folded do_fcntl() and do_vfs_ioctl() into the calls' handlers. */
static void a_files_flags_are_followed_at_the_handlers(UNUSED void **state)
{
	PLANNED(planned, "board", NULL, "sched:::wakeup { trace(fds[0].fi_oflags); }");

	assert_holds(&planned.writes,
		     " __x64_sys_fcntl f0=+104($arg1):u32 f1=+112($arg1):u32 f2=+96($arg1):u32");
	assert_holds(&planned.writes, " __x64_sys_ioctl f0=+104($arg1):u32 f1=+112($arg1):u32 "
				      "f2=+u0(+96($arg1)):s32");
}

static void unless_32_bit_calls_would_go_round_them(UNUSED void **state)
{
	PLANNED(planned, "board", "feature compat\n",
		"sched:::wakeup { trace(fds[0].fi_oflags); }");

	assert_holds(&planned.refusal, "do_fcntl()");
}

static void an_offset_that_was_not_found_costs_only_its_readers(UNUSED void **state)
{
	PLANNED(reader, "board", NO_DISK, "io:::start { trace(args[2]->fi_name); }");
	PLANNED(other, "board", NO_DISK, "io:::start { trace(args[0]->b_bcount); trace(cwd); }");

	assert_holds(&reader.refusal,
		     "struct bio, but the layout test 'disk-read' could not be run");
	assert_holds(&reader.refusal, "CONFIG_DEBUG_INFO_BTF");
	assert_string_equal(strbuf_text(&other.refusal), "");
}

static void a_socket_has_its_ends_on_a_kernel_with_no_ipv6(UNUSED void **state)
{
	static const char program[] =
		"fbt::vfs_read:entry {"
		"trace(xlate<sockinfo_t>((struct sock_common *)arg0).si_raddr); }";
	PLANNED(planned, "board", NULL, program);
	PLANNED(unknown, "board", "member sock_common.skc_daddr - it was not found\n", program);

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_holds(&unknown.refusal, "cannot read sock_common.skc_daddr");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_stable_providers_and_variables_need_no_types),
		cmocka_unit_test(a_files_flags_are_followed_at_the_handlers),
		cmocka_unit_test(unless_32_bit_calls_would_go_round_them),
		cmocka_unit_test(an_offset_that_was_not_found_costs_only_its_readers),
		cmocka_unit_test(a_socket_has_its_ends_on_a_kernel_with_no_ipv6),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
