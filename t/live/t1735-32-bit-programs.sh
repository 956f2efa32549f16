#!/usr/bin/env bash
# pid and USDT probes in a 32-bit program: i386 on x86-64, and ARM or Thumb on 32-bit Arm.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

PROBED=$BUILD/workloads/probed32
SUM='syscall::lseek:entry /arg0 == 777/ { printf("sum %d\n", arg1); }'

needs 'their probes' '32-bit programs'
if [ "$HOSTTYPE" = aarch64 ]; then
	run -c "$PROBED" -n 'pid$target::six:entry'
	expect_error "arm64's uprobes take no 32-bit code" 'runs no arm64 program'
	done_testing
	exit
fi

far_from_the_top
randomize_addresses

needing 'a kprobe beside a uprobe'
run_recorded -c "$PROBED" -qn '
	pid$target::six:entry /arg1/ { printf("%d %d %d %s\n", arg0, (int)arg1, arg4, copyinstr(arg5)); }
	pid$target::outer:return, pid$target::inner:return, pid$target::hidden:return { printf("%s %d\n", probefunc, arg1); }
	shop$target:::order { printf("%d %s %d\n", arg0, copyinstr(arg1), arg2); }
	syscall::getppid:entry /pid == $target/ { printf("%A\n", ufunc(ucaller)); }' -n "$SUM"
expect_output 'arguments, results, a tail call, a static probe and a stack' '1 -2 5 text
	probed32`_start
	inner 12
	outer 12
	hidden 74982
	3 tea -5
	sum 75123'

if has 'a saved pointer' 'hist triggers'; then
	run -c "$PROBED" -qn 'pid$target::fill:entry { self->buffer = arg0; }
		pid$target::fill:return { printf("%s\n", copyinstr(self->buffer)); }'
	expect_output 'a saved pointer' ok
fi

run -c "$PROBED" -qn 'pid$target::: { @ = count(); } END { clear(@); }' -n "$SUM"
check 'a probe on every instruction leaves the result alone' grep -qx 'sum 75123' stdout

if [ "$HOSTTYPE" = arm ]; then
	expect_message 'and leaves out what it cannot probe' 'skipped [0-9]* of pid'
	run -c "$PROBED" -n 'pid$target::compact:entry'
	expect_error 'a Thumb function is refused' 'Thumb code.*-marm'
	run -c "$PROBED" -n 'shop$target:::compact'
	expect_error 'and so is a static probe in it' 'Thumb code.*-marm'
else
	run -c "$PROBED" -n 'pid$target::hidden:entry { trace(arg0); }'
	expect_error 'the arguments of a static function are refused' 'only at the entry of a global function'
fi
done_testing
