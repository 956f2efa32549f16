#!/usr/bin/env bash
# Process facts, and the proc and sched providers.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"

RUN_SECONDS=900
run -qn 'proc:::exec-success /ppid == $target/ {
		n++; right += curpsinfo->pr_psargs == strjoin(strjoin("brief mark ", lltostr(n)), " two words") && curpsinfo->pr_argc == 4;
	}
	END { printf("%d %d\n", n, right); }' -c "$TASKS spawn 1000"
expect_output 'the arguments of 1,000 short processes are whole' '1000 1000'

run -qn 'syscall::lseek:entry /arg0 == 777/ {
		printf("%d %d %d %d %d %d %d %d\n", arg1, uid, gid, curpsinfo->pr_euid, ppid == $target,
		    progenyof($pid), curlwpsinfo->pr_lwpid == tid, curcpu->cpu_id == cpu);
	}' -c "$TASKS credentials"
expect_output 'ids and ancestry are as of the event' \
	$'1 0 0 0 0 1 1 1\n2 1234 99 1235 0 1 1 1\n3 1234 99 1235 1 1 1 1'

run_recorded -qn 'proc:::create, proc:::lwp-create, proc:::start, proc:::lwp-start, proc:::exec-success, proc:::lwp-exit
	/progenyof($target)/ { @[probename] = count(); }
	proc:::create /pid == $target/ { printf("create %d\n", args[0]->pr_ppid == pid); }
	proc:::exec /progenyof($target)/ { printf("exec %s\n", args[0]); }
	proc:::exec-failure /progenyof($target)/ { printf("exec %d\n", args[0]); }
	proc:::exit /progenyof($target)/ { printf("exit %s %d\n", execname, args[0]); }
	proc:::signal-send, proc:::signal-discard /progenyof($target) && args[2] != SIGCHLD/ {
		printf("signal %s %d %d\n", probename, args[2], args[1]->pr_pid == pid);
	}
	proc:::signal-handle /pid == $target/ { printf("signal %s %d %d\n", probename, args[0], args[1]->si_signo); }
	END { printa("count %s %@d\n", @); }' -c "$TASKS life-cycle"
expect_lines 'processes and threads are counted apart' count \
	$'exec-success 1\ncreate 2\nstart 2\nlwp-create 3\nlwp-start 3\nlwp-exit 4'
expect_lines 'create describes the child' create $'1\n1'
expect_lines 'exec has the path, and its failure the errno' exec $'/no/such/program\n2\n/proc/self/exe'
expect_lines 'exit has the reason' exit $'exe 1\ntasks 2\ntasks 1'
expect_lines 'signals are sent, handled and discarded' signal \
	$'signal-send 10 1\nsignal-handle 10 10\nsignal-discard 12 1\nsignal-send 9 1'

run -qn 'sdt:sched::sched_process_fork /pid == $target/ { printf("%s %s\n", args->parent_comm, args->child_comm); }' \
	-c "$TASKS spawn 1"
expect_output "an event's names are text, wherever the kernel keeps them" 'tasks tasks'

# From Linux 6.14 to 6.19 the event has no pid.
NAMES='syscall::lseek:entry /arg0 == 777/ { printf("%d %s\n", arg1, execname); }'
RENAME_FORMAT=$TRACEFS/events/task/task_rename/format
run -qn "$NAMES" -c "$TASKS rename-other"
expect_output 'one thread renames another' $'1 other\n2 itself\n3 tasks'
grep -v 'pid_t pid;' $RENAME_FORMAT | sed 's/^print fmt:.*/print fmt: ""/' > format
mount --bind format $RENAME_FORMAT
run -qn "$NAMES" -c "$TASKS rename-other"
expect_output 'the same if the event does not say which' $'1 other\n2 itself\n3 tasks'
needing 'events for single calls'
run -x without=kprobe -qn "$NAMES" -c "$TASKS rename-other"
expect_output 'with no kprobe to say it either, a thread can still name itself' '2 itself'
check 'and the names in doubt are errors' test "$(grep -c 'name is not known' stderr)" = 2
umount $RENAME_FORMAT

# The kernel's own account of the spin is 200 ms; a busy host can only make ours longer.
run_recorded -qn 'syscall::lseek:entry /arg0 == 777/ { phase = arg1; used[arg1] = vtimestamp; wall[arg1] = timestamp; }
	sched:::sleep /pid == $target && phase == 1/ { sleeps++; }
	sched:::wakeup /args[1]->pr_pid == $target && phase == 1/ { wakeups++; }
	sched:::preempt /pid == $target && phase == 1/ { preemptions++; }
	sched:::off-cpu /pid == $target && phase == 1/ { off++; asleep += curlwpsinfo->pr_state == SSLEEP; }
	sched:::on-cpu /pid == $target && phase == 1/ { on++; priority = curlwpsinfo->pr_pri; class = curlwpsinfo->pr_clname; }
	sched:::enqueue /args[1]->pr_pid == $target && phase == 1/ { queued++; queue = args[2]->cpu_id; }
	sched:::dequeue /args[0]->pr_lwpid == $target && phase == 1/ { queued--; strays += queue != args[2]->cpu_id; dequeues++; }
	sched:::tick /args[1]->pr_pid == $target && phase == 2/ { ticks++; }
	END {
		printf("sleep %d %d %d\n", sleeps, wakeups >= 10, asleep);
		printf("switch %d %d %d %s\n", on - off, off - preemptions, priority, class);
		printf("queue %d %d %d\n", queued, strays, dequeues >= 10);
		printf("time %d %d %d\n", wall[2] - wall[1] - (used[2] - used[1]) > 100000000, used[3] - used[2] > 180000000, ticks > 0);
	}' -c "nice -n -5 $TASKS sleep-then-spin 10"
expect_lines 'each sleep is seen and woken' sleep '10 1 10'
expect_lines 'on-cpu and off-cpu pair up' switch '0 10 115 TS'
expect_lines 'enqueue and dequeue pair up on one queue' queue '0 0 1'
expect_lines 'vtimestamp runs only on a CPU' time '1 1 1'

needing curthread
run -qn 'sched:::on-cpu { @[curthread->pid == tid] = count(); } END { printa("%d\n", @); }' -c 'sleep 0.1'
expect_output 'curthread at on-cpu is the new thread' 1

run -n 'sched:::remain-cpu'
expect_error 'a probe that Linux lacks is refused by name' 'remain-cpu cannot fire: Linux has no event'

done_testing
