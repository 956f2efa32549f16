/* The sites that stable probes and fds[] take, on kernels that lack a name or an argument. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "backend-tracefs/names/names.h"
#include "t/unit/planner.h"

#define HAS(title, name) "function " #title " " #name " 0 0\n"
#define NO_SEGMENTS                                                               \
	"function tcp_init_transfer - this kernel does not pass it the segment\n" \
	"function tcp_reset - this kernel does not pass it the segment\n" HAS(    \
		tcp_init_transfer_without_segment, tcp_init_transfer)             \
		HAS(tcp_reset_without_segment, tcp_reset)                         \
			HAS(tcp_finish_connect, tcp_finish_connect)               \
				HAS(tcp_rcv_state_process, tcp_rcv_state_process)

/* The probe on a function fetches this, and not that. */
static void assert_fetches(const struct planned *planned, const char *function, const char *wanted,
			   const char *unwanted)
{
	autofree char *start = xasprintf(" %s f0=", function);
	STRBUF(line);

	assert_holds(&planned->writes, start);

	const char *found = strstr(planned->writes.bytes, start);

	strbuf_add(&line, found, strcspn(found, "\n"));
	assert_holds(&line, wanted);
	assert_lacks(&line, unwanted);
}

static void a_segment_that_is_not_passed_comes_from_a_caller(UNUSED void **state)
{
	PLANNED(planned, "5.10", NO_SEGMENTS,
		"tcp:::connect-established, tcp:::accept-established, tcp:::connect-refused "
		"{ trace(args[4]->tcp_sport); }");

	assert_string_equal(strbuf_text(&planned.refusal), "");
	assert_fetches(&planned, "tcp_reset", "$arg1", "$arg2");
	assert_fetches(&planned, "tcp_init_transfer", "$arg2:s32", "$arg3");
	assert_fetches(&planned, "tcp_rcv_state_process", "($arg2)):x64[12]", "$arg3");
	assert_fetches(&planned, "tcp_finish_connect", "($arg2)):x64[12]", "$arg3");
}

static void a_socket_is_read_with_no_witness_but_what_it_points_to_has_one(UNUSED void **state)
{
	PLANNED(near, "6.12", NULL, "tcp:::send { trace(*(int *)(arg1 + 2000)); }");
	PLANNED(far, "6.12", NULL, "tcp:::send { trace(**(int **)(arg1 + 2000)); }");

	assert_holds(&near.writes, "=+2000(");
	assert_lacks(&near.writes, ":string");
	assert_holds(&far.writes, "=+0(+2000(+24($arg3))):string");
}

/* Its count is made where a segment is sent, since the event also comes for a failed attempt. */
static void retransmissions_are_not_counted_by_their_event(UNUSED void **state)
{
	PLANNED(planned, "newest", NULL, "mib:::tcpRetransSegs { trace(arg0); }");

	assert_holds(&planned.writes, " __tcp_transmit_skb ");
	assert_lacks(&planned.writes, "tcp_retransmit_skb");
}

static const char *const programs[] = {
	"sched:::wakeup { trace(fds[0].fi_pathname); trace(fds[0].fi_oflags); trace(cwd); }",
	"io:::start, io:::wait-start { trace(args[2]->fi_pathname); }",
	"fsinfo:::read, fsinfo:::setattr, fsinfo:::close { trace(args[0]->fi_pathname); }",
	"tcp:::send, tcp:::receive, udp:::send, ip:::receive { trace(args[2]->ip_saddr); }",
	"mib:::tcpOutSegs, vminfo:::pgin, sysinfo:::xcalls, lockstat:::spin-spin { trace(arg0); }",
};

/* `function` is NULL for a member. */
static void assert_cost(const char *program, const struct planned *whole, const char *amendment,
			const char *name, const char *function)
{
	PLANNED(planned, "6.12", amendment, program);

	if (!planned.refusal.length)
		return;
	assert_holds(&planned.refusal, name);
	if (function)
		assert_holds(&whole->writes, function);
}

static void a_missing_name_is_named_by_the_programs_that_need_it(UNUSED void **state)
{
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		PLANNED(whole, "6.12", NULL, programs[i]);

		assert_string_equal(strbuf_text(&whole.refusal), "");
		for (size_t j = 1; j < FUNCTION_COUNT; j++) {
			const struct function_form *forms = function_names[j].forms;
			autofree char *line = xasprintf("function %s -\n", function_names[j].title);

			assert_cost(programs[i], &whole, line, forms->name,
				    forms[1].name ? NULL : forms->name);
		}
		for (size_t j = 1; j < MEMBER_COUNT; j++) {
			autofree char *line = xasprintf("member %s -\n", member_names[j].title);

			assert_cost(programs[i], &whole, line,
				    strrchr(member_names[j].paths[0], '.') + 1, NULL);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_segment_that_is_not_passed_comes_from_a_caller),
		cmocka_unit_test(a_socket_is_read_with_no_witness_but_what_it_points_to_has_one),
		cmocka_unit_test(retransmissions_are_not_counted_by_their_event),
		cmocka_unit_test(a_missing_name_is_named_by_the_programs_that_need_it),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
