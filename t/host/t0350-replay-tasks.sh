#!/usr/bin/env bash
# What a recording does not say about threads is counted or refused, not guessed.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

cat > fork.txt <<'END'
sh-7 [001] ..... 10.000101: sys_enter: NR 56 (1200011, 0, 0, 4, 5, 6)
sh-7 [001] ..... 10.000102: sys_exit: NR 56 = 8
sh-7 [001] ..... 10.000103: sys_enter: NR 56 (3d0f00, 0, 0, 4, 5, 6)
sh-7 [001] ..... 10.000106: sched_process_exit: comm=sh pid=7 prio=120
END
run --replay fork.txt --arch x86_64 -x syscallnames=classic -qn 'syscall:::entry { printf("%s\n", probefunc); }'
expect_output "a raw clone's flags tell a fork from a thread" $'fork\nclone'

printf 'sh-7 [001] ..... 10.000%d: sys_enter: NR %d (0, 0, 0, 0, 0, 0)\n' {467..473}{,} > newer.txt
run --replay newer.txt --arch x86_64 -qn 'syscall:::entry { printf("%s ", probefunc); }'
expect_output 'the newest calls have names' \
	'open_tree_attr file_getattr file_setattr listns rseq_slice_yield fchroot unknown'

run --replay fork.txt -qn 'proc:::exit { printf("exit\n"); }'
expect_message 'an exit that may be the last of its process is a drop' '1 drop.*which process'

run --replay fork.txt -x cpu=9 -qn 'sdt::: { }'
expect_error 'a CPU that the recording lacks is refused' 'no CPU 9'

SWITCH='prev_prio=120 prev_state=S ==> next_comm=b next_pid=10 next_prio=120'
cat > gap.txt <<END
ls-7 [001] ..... 10.000000: sched_switch: prev_comm=ls prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=a next_pid=9 next_prio=120
a-9 [001] ..... 11.000000: sched_switch: prev_comm=a prev_pid=9 $SWITCH
CPU:1 [LOST 12 EVENTS]
a-9 [001] ..... 19.000000: sched_switch: prev_comm=a prev_pid=9 $SWITCH
END
run --replay gap.txt -qn 'sched:::off-cpu /tid == 9/ { printf("%d\n", vtimestamp / 1000000); }'
expect_output "time across lost switches is charged to no one" $'1000\n1000'

run --replay "$TESTS/../examples/sample.dat" -qn 'sdt:task::task_rename { trace(execname == args->oldcomm); exit(0); }'
expect_output 'at a rename, the name is still the old one' 1

# From Linux 6.14 to 6.19 the event has no pid.
cat > rename.txt <<END
a-7 (    7) [001] ..... 10.000001: sched_switch: prev_comm=a prev_pid=7 ${SWITCH/next_pid=10/next_pid=8}
b-8 (    7) [001] ..... 10.000002: sched_switch: prev_comm=b prev_pid=8 prev_prio=120 prev_state=S ==> next_comm=a next_pid=7 next_prio=120
a-7 (    7) [001] ..... 10.000003: task_rename: oldcomm=b newcomm=a oom_score_adj=0
a-7 (    7) [001] ..... 10.000004: sys_exit: NR 0 = 1
b-8 (    7) [000] ..... 10.000005: sys_exit: NR 0 = 2
a-7 (    7) [001] ..... 10.000006: task_rename: oldcomm=a newcomm=c oom_score_adj=0
a-7 (    7) [001] ..... 10.000007: sys_exit: NR 0 = 3
a-7 (    7) [001] ..... 10.000008: sched_switch: prev_comm=a prev_pid=7 ${SWITCH/b next_pid=10/c next_pid=8}
b-8 (    7) [001] ..... 10.000009: sys_exit: NR 0 = 4
END
run --replay rename.txt -qn 'sdt:::sys_exit { printf("%d %s\n", args->ret, execname); }'
expect_output 'a rename with no pid is of the thread that had the name' $'1 a\n2 a\n4 c'
expect_message 'if two had it, neither is known until a switch shows it' 'name is not known'

cat > exec.txt <<'END'
sh-7 (    7) [001] ..... 10.000001: sys_exit: NR 0 = 1
sh-7 (    7) [001] ..... 10.000002: sched_process_exec: filename=/small pid=7 old_pid=7
sh-7 (    7) [001] ..... 10.000003: sys_exit: NR 11 = 0
sh-7 (    7) [001] ..... 10.000004: sys_exit: NR 0 = 1
sh-7 (    7) [001] ..... 10.000005: sched_process_exec: filename=/large pid=7 old_pid=7
sh-7 (    7) [001] ..... 10.000006: sys_exit: NR 59 = 0
sh-7 (    7) [001] ..... 10.000007: sys_exit: NR 0 = 1
END
MODEL='printf("%d\n", curpsinfo->pr_dmodel == PR_MODEL_ILP32 ? 32 : 64);'
run --replay exec.txt --arch x86_64 -qn "sdt:::sys_exit /args->id == 0/ { $MODEL }"
expect_output "an exec shows a program's word size" $'32\n64'
expect_message 'and before one it is not known' 'does not say whether the process has 32 or 64 bits'

run -qn 'BEGIN { trace(curlwpsinfo->pr_state == SONPROC); exit(0); }'
expect_output 'the thread that runs BEGIN is on a CPU' 1

done_testing
