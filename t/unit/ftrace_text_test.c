#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "backend-tracefs/offline/input/span.h"
#include "t/unit/recording_dump.h"

#define AT "            bash-12      [001] d..2.     5.000123: "
#define RECORD "0.1 5000123000 12 "

static struct recording *open_text(const char *text)
{
	DIAG(diag);
	struct recording *recording = recording_from_bytes(text, strlen(text), &diag);

	assert_string_equal(strbuf_text(&diag.text), "");
	return recording;
}

static char *dump_text(const char *text)
{
	struct recording *recording = open_text(text);
	STRBUF(dump);

	recording_dump(recording, &dump);
	recording->close(recording);
	return strbuf_take(&dump);
}

static void assert_dump(const char *text, const char *expected)
{
	autofree char *dump = dump_text(text);

	assert_string_equal(dump, expected);
}

static void known_events_get_the_kernels_fields(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "sched_switch: prev_comm=a b prev_pid=12 prev_prio=120 prev_state=R+ ==> "
		  "next_comm=c=d next_pid=0 next_prio=-1",
		  "sched/sched_switch prev_comm='a b' prev_pid=12 prev_prio=120 prev_state=256 "
		  "next_comm='c=d' next_pid=0 next_prio=-1" },
		{ "sched_switch:    rs:main Q:Reg:12 [120] W ==> kworker/2:1:29 [100]",
		  "sched/sched_switch prev_comm='rs:main Q:Reg' prev_pid=12 prev_prio=120 "
		  "prev_state=128 next_comm='kworker/2:1' next_pid=29 next_prio=100" },
		{ "sched_wakeup: comm=x pid=3 prio=120 target_cpu=010",
		  "sched/sched_wakeup comm='x' pid=3 prio=120 target_cpu=10" },
		{ "task_newtask: pid=5 comm=sh clone_flags=10000 oom_score_adj=-17",
		  "task/task_newtask pid=5 comm='sh' clone_flags=65536 oom_score_adj=-17" },
		{ "sys_enter: NR 17 (10, ffffffffffffff9c, 0, 1, 2, a)",
		  "raw_syscalls/sys_enter id=17 args=10,ffffffffffffff9c,0,1,2,a" },
		{ "sys_exit: NR 2 = -2", "raw_syscalls/sys_exit id=2 ret=-2" },
		{ "sys_read(fd: 10, count: 0x20)",
		  "syscalls/sys_enter_read __syscall_nr=-1 fd=16 count=32" },
		{ "sys_exit_group(error_code: 0)",
		  "syscalls/sys_enter_exit_group __syscall_nr=-1 error_code=0" },
		{ "sys_enter_close:    fd: 0x00000011",
		  "syscalls/sys_enter_close __syscall_nr=-1 fd=17" },
		{ "sys_openat(dfd: 10, filename: 16 \"a\", flags: O_RDWR|O_CREAT|0x200000, mode: "
		  "0644)",
		  "syscalls/sys_enter_openat __syscall_nr=-1 dfd=10 filename=16 flags=2097218 "
		  "mode=420" },
		{ "sys_write(fd: 1, buf: 0x10 (22:2c:20, ...) \"\", \"..., count: 0x10)",
		  "syscalls/sys_enter_write __syscall_nr=-1 fd=1 buf=16 count=16" },
		{ "sys_link(oldname: 1 \"\"), \", newname: 2 \"\", b: 3\")",
		  "syscalls/sys_enter_link __syscall_nr=-1 oldname=1 newname=2" },
		{ "sys_enter_close:  __syscall_nr=3 fd=10",
		  "syscalls/sys_enter_close __syscall_nr=3 fd=10" },
		{ "sys_enter_futex: op=FUTEX_CMP_REQUEUE|FUTEX_PRIVATE_FLAG uaddr=0x00000010 "
		  "val=10 "
		  "val2=11 uaddr2=0x00000020 val3=0x0000000c",
		  "syscalls/sys_enter_futex __syscall_nr=-1 uaddr=16 op=132 val=10 utime=11 "
		  "uaddr2=32 val3=12" },
		{ "sched_process_exit: comm=a pid=1 b pid=5 prio=120 group_dead=true",
		  "sched/sched_process_exit comm='a pid=1 b' pid=5 prio=120 group_dead=1" },
		{ "task_rename: oldcomm=a newcomm=b oom_score_adj=0",
		  "task/task_rename oldcomm='a' newcomm='b' oom_score_adj=0" },
		{ "sys_read -> 0xfffffffffffffff5",
		  "syscalls/sys_exit_read __syscall_nr=-1 ret=-11" },
		{ "sys_exit_read:  0xfffffff5", "syscalls/sys_exit_read __syscall_nr=-1 ret=-11" },
		{ "block_rq_issue: 8,1 WS 4096 () 64 + 8 be,0,4 [a [b]]",
		  "block/block_rq_issue dev=8388609 sector=64 nr_sector=8 bytes=4096 ioprio=16388 "
		  "rwbs='WS' comm='a [b]' cmd=''" },
		{ "block_rq_complete: 8,1 R () 64 + 8 [-5]",
		  "block/block_rq_complete dev=8388609 sector=64 nr_sector=8 error=-5 rwbs='R' "
		  "cmd=''" },
		{ "irq_handler_exit: irq=30 ret=handled", "irq/irq_handler_exit irq=30 ret=1" },
		{ "tracing_mark_write: B|12|a: b", "ftrace/print ip=1048576 buf='B|12|a: b\n'" },
		{ "vfs_read <-ksys_read+0x10/0x90",
		  "ftrace/function ip=1048576 parent_ip=2097168" },
		{ "<stack trace>\n => f\n => g [ext4]\n => f",
		  "ftrace/kernel_stack size=3 caller=100000,200000,100000,0,0,0,0,0" },
		{ "open: (do_open+0x0/0xe0) name=\"a b=c\" n=-1",
		  "kprobes/open __probe_ip=1048576 name='a b=c' n=-1 "
		  "text='(do_open+0x0/0xe0) name=\"a b=c\" n=-1'" },
		{ "ext4_x: dev 8,1 ino 5", "ext4/ext4_x dev='8,1' ino=5 text='dev 8,1 ino 5'" },
		{ "mine: a = 0x10, b = 010", "unknown/mine a=16 b='010' text='a = 0x10, b = 010'" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		autofree char *line = xasprintf(AT "%s\n", cases[i][0]);
		autofree char *expected = xasprintf(RECORD "%s\n", cases[i][1]);

		assert_dump(line, expected);
	}
}

static void doubtful_arguments_are_left_out(UNUSED void **state)
{
	static const char *const lines[] = {
		"sys_mkdirat(dfd: 1, pathname: 2 \"a\", mode: 7 \"\", mode: 5)",
		"sys_link(oldname: 1 \"a\", b: 3 \", newname: 2 \"c\")",
		"sys_link(oldname: 1 \"a\")",
		"sys_write(fd: 1, buf: 2 (61:62) \"a\", count: 2)",
		"sys_enter_chdir: filename: 0x10 \"cut sho",
		"sys_enter_futex: op=FUTEX_NEW uaddr=0x10",
		"sys_openat(dfd: 1, filename: 2 \"\", flags: O_RDONLY|O_NEW)",
		"sys_openat(dfd: 1, filename: 2 \"\", flags: O_RDONLY|O_DIRECTORY, mode: 0000)",
	};

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		autofree char *text = xasprintf(AT "e:\n" AT "%s\n", lines[i]);
		autofree char *dump = dump_text(text);

		assert_non_null(strstr(dump, ": 1 line was not understood"));
		assert_null(strstr(dump, "syscalls/"));
	}
}

static void an_event_of_x86_gives_open_flags_their_numbers(UNUSED void **state)
{
	assert_dump(AT "sys_openat(dfd: 1, filename: 2 \"\", flags: O_RDONLY|O_NOFOLLOW)\n" AT
		       "sys_arch_prctl -> 0x0\n",
		    RECORD
		    "syscalls/sys_enter_openat __syscall_nr=-1 dfd=1 filename=2 flags=131072 "
		    "mode=0\n" RECORD "syscalls/sys_exit_arch_prctl __syscall_nr=-1 ret=0\n");
}

/* A switch for each word of `letters`. After a 0, it is the idle task that leaves. */
static void assert_states(bool is_from_trace_cmd, const char *letters, const char *expected,
			  size_t warning_count)
{
	STRBUF(text);
	STRBUF(dump);
	STRBUF(states);

	for (struct span rest = span_of(letters); !span_is_empty(rest);) {
		int tid = span_take(&rest, "0") ? 0 : 12;
		struct span word = span_take_until(&rest, ' ');

		strbuf_printf(&text,
			      is_from_trace_cmd ? AT "sched_switch: a:%d [120] %.*s ==> b:1 [120]\n"
						: AT
				      "sched_switch: prev_comm=a prev_pid=%d prev_prio=120 "
				      "prev_state=%.*s ==> next_comm=b next_pid=1 next_prio=120\n",
			      tid, SPAN_ARGS(word));
	}

	struct recording *recording = open_text(strbuf_text(&text));

	assert_int_equal(recording->warnings.count, warning_count);
	recording_dump(recording, &dump);
	recording->close(recording);
	for (struct span rest = span_of(strbuf_text(&dump));
	     span_find_after(rest, "prev_state=", &rest);) {
		struct span number = span_take_word(&rest);

		strbuf_printf(&states, "%s%.*s", states.length ? " " : "", SPAN_ARGS(number));
	}
	assert_string_equal(strbuf_text(&states), expected);
}

static void the_kernels_state_letters(UNUSED void **state)
{
	assert_states(false, "0R R+ S D T t X Z P I", "0 256 1 2 4 8 16 32 64 128", 0);
	/* Before 4.14. */
	assert_states(false, "0R R+ S D|K T|K t|K x P D|N D|K|N W", "0 256 1 2 4 8 16 64 128 128 0",
		      0);
	/* One bit too high. */
	assert_states(false, "D T t X Z P I R+ 0S", "1 2 4 8 16 32 64 256 0", 1);
}

static void trace_cmds_state_letters(UNUSED void **state)
{
	/* By position, from 4.14 and before it. */
	assert_states(true, "0R S D T t Z X x W", "0 1 2 4 8 16 32 64 128", 0);
	assert_states(true, "0R S D|W T|W x", "0 1 2 4 16", 0);
	assert_states(true, "0S D Z X x", "0 1 8 16 32", 1);
	/* As the kernel has them. */
	assert_states(true, "0R S X Z P I R+", "0 1 16 32 64 128 256", 0);
	assert_states(true, "0R S D|K x D|N R+", "0 1 2 16 128 256", 0);
	/* Either. */
	assert_states(true, "0R Z", "0 16", 1);
}

static void a_task_may_be_called_anything(UNUSED void **state)
{
	static const char *const names[] = { "a b",  "#x",	     "kworker/0:1-ev", "[2] (3)",
					     "a: b", "x-1 [0] 1: y", "<html" };
	static const char *const columns[] = { "[001] ", "(-----) [001] .... ",
					       "(      7) [001] dNh2. " };

	for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(columns); i++) {
		const char *name = names[i / COUNT_OF(columns)];
		autofree char *line = xasprintf("# tracer: nop\n%16s-12    %s 5.000123: e: \n",
						name, columns[i % COUNT_OF(columns)]);
		struct recording *recording = open_text(line);

		assert_int_equal(recording->threads.count, 1);
		assert_string_equal(recording->threads.items->name, name);
		assert_int_equal(recording->threads.items->tid, 12);
		assert_int_equal(recording->threads.items->tgid,
				 i % COUNT_OF(columns) == 2 ? 7 : 0);
		recording->close(recording);
	}
}

static void threads_have_their_first_names(UNUSED void **state)
{
	struct recording *recording = open_text(
		"             new-12 [000] 5.2: task_rename: pid=12 oldcomm=mid newcomm=new "
		"oom_score_adj=0\n"
		"             new-12 [001] 5.1: task_rename: pid=12 oldcomm=old newcomm=mid "
		"oom_score_adj=0\n"
		"              ls-13 [001] 5.3: sched_process_exec: filename=/bin/ls pid=13 "
		"old_pid=13\n"
		"              ls-13 [001] 5.4: sched_process_exit: comm=ls pid=13 prio=120\n");

	assert_string_equal(recording->find_thread(recording, 12)->name, "old");
	assert_null(recording->find_thread(recording, 13)->name);
	assert_null(recording->find_thread(recording, 14));
	recording->close(recording);
}

static void a_field_fits_every_line_or_is_left_out(UNUSED void **state)
{
	assert_dump(AT "e: a=10 b=1 c=2\n" AT "e: a=1f c=3\n",
		    RECORD "unknown/e a='10' c=2 text='a=10 b=1 c=2'\n" RECORD
			   "unknown/e a='1f' c=3 text='a=1f c=3'\n");
}

static void wrappers_and_line_endings_change_nothing(UNUSED void **state)
{
	static const char *const texts[] = {
		"\xef\xbb\xbf" AT "sys_exit: NR 1 = 2\r\n",
		"capturing trace... done\r\r\nTRACE:\r\r\n# tracer: nop\r\r\n" AT
		"sys_exit: NR 1 = 2",
		"version = 6\nCPU 0 is empty\ncpus=2\n" AT "sys_exit: NR 1 = 2\n\n",
		"<!DOCTYPE html>\n<script>x = 1;</script>\n<script class=\"trace-data\">\n"
		"# tracer: nop\n" AT "sys_exit: NR 1 = 2\n  </script>\n<p>more</p>\n",
		"<html>\nvar linuxPerfData = \"\\\n# tracer: nop\\n\\\n" AT
		"sys_exit: NR 1 = 2\\n\\\n\\n\";\nrest();\n",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_dump(texts[i], RECORD "raw_syscalls/sys_exit id=1 ret=2\n");
}

static void losses_and_instances_keep_their_streams(UNUSED void **state)
{
	assert_dump("CPU:1 [LOST 5 EVENTS]\n" AT "e:\nCPU:1 [EVENTS DROPPED]\n"
		    "extra: CPU:1 [7 EVENTS DROPPED]\nextra: " AT "e:\n",
		    "lost 5\n" RECORD "unknown/e text=''\nlost 0\n"
		    "lost 7\n1.1 5000123000 12 unknown/e text=''\n");
}

static void a_graph_becomes_entries_and_exits(UNUSED void **state)
{
	assert_dump(" 5.000001 |   1)    bash-12    |               |  f() {\n"
		    " 5.000002 |   1)    bash-12    |   1.500 us    |    g();\n"
		    " ------------------------------------------\n"
		    " 1)    bash-12    =>    cat-13\n"
		    " 5.000020 |   1)    bash-12    | + 19.000 us   |  }\n",
		    "0.1 5000001000 12 ftrace/funcgraph_entry func=1048576 depth=0\n"
		    "0.1 5000002000 12 ftrace/funcgraph_entry func=2097152 depth=1\n"
		    "0.1 5000003500 12 ftrace/funcgraph_exit func=2097152 depth=1 "
		    "calltime=5000002000 rettime=5000003500\n"
		    "0.1 5000020000 12 ftrace/funcgraph_exit func=1048576 depth=0 "
		    "calltime=5000001000 rettime=5000020000\n");
}

static void unreadable_lines_are_counted_and_placed(UNUSED void **state)
{
	autofree char *dump = dump_text(AT "sys_exit: NR 1 =\n" AT "sys_exit: NR 1 = 2\n" AT
					   "e: a=1 b=2\nrubbish\n" AT "e: a=1");

	assert_non_null(strstr(dump, "id=1 ret=2\n" RECORD "unknown/e a=1 b=2 "));
	assert_non_null(strstr(dump, ": 3 lines were not understood"));
	assert_non_null(strstr(dump, "line 1: bash-12"));
	assert_non_null(strstr(dump, "line 4: rubbish\n"));
	assert_non_null(strstr(dump, "line 5: bash-12"));
}

static void a_long_text_keeps_its_order(UNUSED void **state)
{
	STRBUF(text);
	STRBUF(even);
	STRBUF(odd);

	for (int i = 0; i < 20000; i++) {
		strbuf_printf(&text, "%16s-12 [00%d] 5.%09d: sys_exit: NR 1 = %d\n", "sh", i % 2, i,
			      i);
		strbuf_printf(i % 2 ? &odd : &even,
			      "0.%d 5%09d 12 raw_syscalls/sys_exit id=1 ret=%d\n", i % 2, i, i);
	}
	strbuf_puts(&even, strbuf_text(&odd));
	assert_dump(strbuf_text(&text), strbuf_text(&even));
}

/* Wherever it stands: before the reader first looks back, after that, or last. */
static void a_late_line_changes_the_early_ones(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{ "e: a=1 b=2", "e: a=x", "unknown/e a='1' text=" },
		{ "sys_read -> 0xffffffff", "sys_close(fd: 100000000)", "ret=4294967295\n" },
		{ "sys_openat(dfd: 1, filename: 2 \"a\", flags: O_DIRECTORY)",
		  "local_timer_entry: vector=1", "flags=65536" },
		{ "sched_switch: a:12 [120] Z ==> b:13 [120]",
		  "sched_switch: a:12 [120] I ==> b:13 [120]", "prev_state=32 " },
	};
	enum {
		LINES = 20000
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		for (int place = 1; place <= LINES; place += LINES / 2 - 1) {
			STRBUF(text);
			int count = 0;

			for (int line = 0; line < LINES; line++)
				strbuf_printf(&text, AT "%s\n", cases[i][line == place]);

			autofree char *dump = dump_text(strbuf_text(&text));

			for (char *rest = dump, *line; (line = strsep(&rest, "\n"));) {
				autofree char *whole = xasprintf("%s\n", line);

				count += !!strstr(whole, cases[i][2]);
			}
			assert_int_equal(count, LINES - 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_events_get_the_kernels_fields),
		cmocka_unit_test(doubtful_arguments_are_left_out),
		cmocka_unit_test(an_event_of_x86_gives_open_flags_their_numbers),
		cmocka_unit_test(the_kernels_state_letters),
		cmocka_unit_test(trace_cmds_state_letters),
		cmocka_unit_test(a_task_may_be_called_anything),
		cmocka_unit_test(threads_have_their_first_names),
		cmocka_unit_test(a_field_fits_every_line_or_is_left_out),
		cmocka_unit_test(wrappers_and_line_endings_change_nothing),
		cmocka_unit_test(losses_and_instances_keep_their_streams),
		cmocka_unit_test(a_graph_becomes_entries_and_exits),
		cmocka_unit_test(unreadable_lines_are_counted_and_placed),
		cmocka_unit_test(a_long_text_keeps_its_order),
		cmocka_unit_test(a_late_line_changes_the_early_ones),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
