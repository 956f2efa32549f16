#!/usr/bin/env bash
# rawfbt, rawtp, and the values of more functions than can have a kprobe each.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

# Each of the workload's calls is lseek(777, N), for N from 1, and fails with EBADF.
if has 'rawfbt' 'function ksys_lseek' && given 'rawfbt' 'ksys_lseek is inlined' test "$HOSTTYPE" = x86_64; then
	run_recorded -c "$TASKS marks 100" -qn 'rawfbt::ksys_lseek:entry /arg0 == 777/ { @raw = sum(arg1); self->in = 1; }
		rawfbt::ksys_lseek:return /self->in/ { @result[(int)arg1] = count(); self->in = 0; }
		ksys_lseek:entry /arg0 == 777/ { @unnamed[probeprov] = count(); }
		*fbt::ksys_lseek:entry /arg0 == 777/ { @both[probeprov] = count(); }'
	expect_output 'rawfbt has arguments and results, and fires only if it is named' '
		5050
		-9 100
		fbt 100
		fbt 100
		rawfbt 100'
fi

if kernel_has 'function __traceiter_task_rename' && [ "$HOSTTYPE" = x86_64 ]; then
	run_recorded -c "sh -c 'exec $TASKS marks 100'" -qn 'rawtp:task::task_rename /pid == $target/ { printf("%s\n", stringof(arg1)); }
		rawtp:raw_syscalls::sys_enter /pid == $target && arg1 == 8 && ((long *)arg0)[14] == 777/ { @ = sum(((long *)arg0)[13]); }'
	expect_output "rawtp has the tracepoint's own arguments" $'tasks\n5050'

	needing types
	run -c "$TASKS spawn 3" -qn 'rawtp:sched::sched_process_fork /args[0]->tgid == $target/ { @raw = sum(args->child->pid); @n = count(); }
		sdt:sched::sched_process_fork /pid == $target/ { @event = sum(args->child_pid); }
		END { printa("%@d\n", @n); printa("sum %@d\n", @raw); printa("sum %@d\n", @event); }'
	check "they are typed, and agree with the event's fields" test "$(uniq stdout | sed 's/^sum .*/sum/' | xargs)" = '3 sum'

	needing types
	run_recorded -c "$TASKS spawn 3" -qn 'int children[int64_t]; ::sched_process_exit { @ = sum(children[arg0]); }
		::sched_process_fork /pid == $target/ { children[(int64_t)(struct task_struct *)arg1] = 1; }'
	expect_message 'a pointer in place of a field makes every bare tracepoint raw' "no provider are rawtp's"
	check 'in all clauses alike' test "$(xargs < stdout)" = 3
else
	run -n 'rawtp:sched::sched_switch'
	expect_error 'rawtp is refused where it could miss firings' "cannot read a tracepoint's own arguments"
fi

WIDE='fbt::ksys_*:entry /self->in/ { @[probefunc, probename] = sum(arg1); }
	fbt::ksys_*:return /self->in/ { @[probefunc, probename] = sum((int)arg1); }
	syscall::lseek:return { self->in = 0; }'
if kernel_has fprobes && kernel_has 'the graph tracer in an instance' && [ "$HOSTTYPE" = x86_64 ]; then
	for who in 'pid == $target' 'execname == "tasks"'; do
		run_recorded -x maxkprobes=5 -c "$TASKS threads 25" -qn "syscall::lseek:entry /$who && arg0 == 777/ { self->in = 1; @offsets = sum(arg1); } $WIDE"'
			END { printa("ksys_lseek entry %@d\n", @offsets); printa("%s %s %@d\n", @); }'
		check "past the limit on kprobes, arguments and results are still read ($who)" \
			test "$(sort stdout | uniq -c | awk 'NF > 1 { print $1, $3, $3 == "return" ? $4 : "" }' | xargs)" = '2 entry 1 return -900'
		check 'and none is missed' test "$(grep -c drop stderr)" = 0
	done
else
	run -x maxkprobes=5 -n "syscall::lseek:entry { self->in = 1; } ${WIDE//ksys/vfs}"
	expect_error 'past the limit on kprobes, a kernel with no other route says what it lacks' 'Linux 6\.(5|10)'
fi

done_testing
