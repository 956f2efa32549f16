#!/usr/bin/env bash
# The same answers from the oldest and the newest kernel's captures of t/workloads/awkward.c, in
# each format. t/unit/kernel_captures_test.c compares their records field by field.
. "$(dirname "$0")/../lib.sh"

captures=$TESTS/recordings/kernels

run --replay "$captures/7.2.txt" -qn 'syscall::mkdirat:entry { @ = count(); }'
expect_error 'a name that reads as one more argument is reported' '1 line was not understood'
expect_error 'and so is the mode that the text leaves out' 'not in the text, and read as 0'

for name in {5.10,7.2}.{dat,txt,report}; do
	if [[ $name == *.dat ]]; then
		cp "$captures/$name" capture
	else
		grep -av 'mode: 7 "' "$captures/$name" > capture
	fi

	run --replay capture -qn '
		syscall::openat:entry /arg0 == 10/ { printf("openat %x %o %o\n", arg1, arg2, arg3); }
		syscall::renameat2:entry, syscall::mount:entry {
			printf("%s %x %x %x %x %x\n", probefunc, arg0, arg1, arg2, arg3, arg4); }
		syscall::write:entry /arg0 == 99/ { printf("write %x %d\n", arg1, arg2); }
		syscall::futex:entry /arg0 == 0x10000000/ {
			printf("futex %d %d %x %d\n", arg1, arg2, arg3, arg5); }'
	expect_output "$name: the arguments of system calls" 'openat 10000000 1101 644
		openat 10000000 6010002 0
		openat 10 10000000 0
		openat 10000000 640000 0
		openat 10000000 20200003 600
		renameat2 a 10000000 b 10000100 1
		mount 10000000 10000100 10000200 10 0
		write 10000000 14
		write 10000000 86
		write 10000000 2
		write 10 5
		write 10000000 0
		futex 129 12 0 0
		futex 9 12 10000800 16'

	run --replay capture -qn '
		proc:::create /execname == "awkward"/ { child = args[0]->pr_pid; }
		proc:::exec-success { printf("exec %s %d\n", execname, pid == child); }
		proc:::signal-send /args[1]->pr_pid == child/ { printf("%s sends %d\n", execname, args[2]); }
		proc:::lwp-exit /execname == "exe" || execname == "a pid=1 b"/ { printf("%s ends\n", execname); }'
	expect_output "$name: processes, names and signals" 'a pid=1 b ends
		exec exe 1
		exe sends 19
		awkward sends 9
		exe ends'

	run --replay capture -qn 'sdt:::sched_switch /args->prev_state & 0x3c/ {
		@[args->prev_comm, args->prev_state] = count(); }'
	expect_output "$name: stopped, dead and zombie threads" 'a pid=1 b 16 1
		exe 4 1
		exe 32 1'

	run --replay capture -qn 'io:::start, io:::done /args[0]->b_blkno < 32/ {
		printf("%s %d %d %d\n", probename, args[0]->b_blkno, args[0]->b_bcount, !!(args[0]->b_flags & B_READ)); }'
	expect_output "$name: disk I/O" 'start 8 4096 0
		done 8 4096 0
		start 16 4096 1
		done 16 4096 1'
done

shifted=$TESTS/../../shared/traces/tracecompass-syscalls.txt
if [ -f "$shifted" ]; then
	run --replay "$shifted" -qn 'sdt:::sched_switch /args->prev_pid == 0 || args->prev_comm == "sshd"/ {
		@[args->prev_pid == 0, args->prev_state] = max(1); }'
	expect_output 'where states are one bit too high, the idle task runs and sshd sleeps' $'0 1 1\n1 0 1'
else
	skip 'states that are one bit too high' 'there is no ../shared/traces beside the checkout'
fi

done_testing
