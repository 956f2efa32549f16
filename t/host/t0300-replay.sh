#!/usr/bin/env bash
# --replay of trace.dat files: the sample, and files built as other machines would write them.
. "$(dirname "$0")/../lib.sh"

sample=$TESTS/../examples/sample.dat
write_dat=$BUILD/helpers/write_dat

run --replay "$sample" -qn 'syscall::read:entry /execname == "reader"/ { @[arg2] = count(); }'
expect_output 'reads are counted by size' '64 10
	128 20
	256 30
	512 40
	1024 50
	2048 60'

run --replay "$sample" -qn 'syscall::openat:return /execname == "seeker"/ { @[arg0, errno] = count(); }'
expect_output 'a failed call has -1 and errno, under the name of its time' '-1 2 25'

run --replay "$sample" -qn 'syscall::write:return { @[execname, pid != tid] = sum(arg0); }'
expect_output "a thread's pid is its process's" 'writer 1 10000'

run --replay "$sample" -qn 'sdt:task::task_rename { printf("%s %s\n", args->oldcomm, args->newcomm); }'
expect_output 'events of all CPUs come in time order' 'trace-cmd sample
	sample reader
	sample seeker
	sample writer
	seeker sample'

run --replay - -qn 'sdt:sched::sched_process_exit { @ = count(); }' < <(cat "$sample")
expect_output 'a trace.dat can come from a pipe' 4

run --replay "$sample" -ln 'syscall::*read*:entry'
expect_output '-l lists only the calls that the file shows' 'ID PROVIDER MODULE FUNCTION NAME
1000 syscall vmlinux read entry
1034 syscall vmlinux pread64 entry'

run --replay "$sample" -qn 'syscall::readv:entry { n++; } END { trace(n); }'
expect_output 'a call that was never made is a probe all the same' 0

run --replay "$sample" -n 'syscall::read:entry { self->p = arg1; }
	syscall::read:return { trace(copyinstr(self->p)); }'
expect_error 'memory behind a saved pointer is refused, with the way to record it' '2:.* --record'

run --replay "$sample" -n 'BEGIN { trace(walltimestamp); }'
expect_error 'so is the time of day' 'trace-cmd record --date'

trace-cmd report -l -i "$sample" > latency.txt
for file in "$sample" latency.txt; do
	run --replay "$file" -qn 'sdt::: { @[execname, tid, cpu, probename] = count(); }'
	mv stdout "${file##*/}.out"
done
check 'the text of trace-cmd report -l gives the same' cmp sample.dat.out latency.txt.out

check 'the demo runs' "$TESTS/../examples/demo" "$DTRACEFS"

summary='syscall:::entry { @[execname, probefunc, cpu] = sum(arg0); }'
for flags in '' -b -w4 '-b -w4' -znone '-zzstd -b' '-zzlib -w4'; do
	# shellcheck disable=SC2086
	"$write_dat" $flags -m s390x > built.dat
	run --replay built.dat -qn "$summary"
	expect_output "a file built with '$flags' gives what was written" 'first read 0 11175
		second one read 1 11175'
done

"$write_dat" -m x86_64 > x86.dat
"$write_dat" -m aarch64 -i > arm.dat
run --replay x86.dat -qn 'syscall:::entry { @[probefunc] = count(); }'
expect_output 'call 3 is close on x86-64' 'close 300'
run --replay arm.dat -qn 'syscall:::entry { @[probefunc] = count(); }'
expect_output 'it is io_cancel on arm64, and instances are read' 'io_cancel 600'

"$write_dat" -m '' > nameless.dat
run --replay nameless.dat -qn 'syscall:::entry { @[probefunc] = count(); }'
expect_error 'calls are not named by the host' 'add --arch'
run --replay nameless.dat --arch armv7l -qn 'syscall:::entry { @[probefunc] = count(); }'
expect_output '--arch names them' 'read 300'

"$write_dat" -l 77 -d 9 > lost.dat
run --replay lost.dat -qn 'sdt:::sys_enter { @ = count(); }'
expect_message 'overwritten events are reported' '77 drops on CPU 1'
expect_message 'so are those that a full buffer turned away' '9 drops on CPU 0'
"$write_dat" -l -1 > lost.dat
run --replay lost.dat -qn 'sdt:::sys_enter { @ = count(); }'
expect_message 'so is a loss with no count' 'drops on CPU 1'

"$write_dat" -c counter > counter.dat
run --replay counter.dat -qn 'sdt:::sys_enter { @ = count(); }'
expect_message 'a clock that is not in nanoseconds is pointed out' 'units of the counter clock'

# The copy is made once signals are handled, and has no name by which it could be planted.
has_nameless_copy() {
	find "/proc/$1/fd" -lname "$PWD/copies/dtracefs-* (deleted)" | grep -q .
}
interrupted_while_waiting() {
	local tracer
	TMPDIR=$PWD/copies "$DTRACEFS" --replay silent -n BEGIN 2> stderr &
	tracer=$!
	until has_nameless_copy $tracer; do
		kill -0 $tracer && ((SECONDS < 600)) || return
		sleep 0.05
	done
	kill -TERM $tracer
	wait $tracer
	[ $? = 1 ] && grep 'interrupted while silent was read' stderr
}
mkdir copies
mkfifo silent
check 'a signal ends the wait for a pipe that has no writer' interrupted_while_waiting
exec 3<> silent
check 'and for one whose writer is silent' interrupted_while_waiting
exec 3>&-

run --replay "$sample" -qn 'struct task { int id; }; sdt:::sched_process_exec { tasks[(struct task *)arg1] = 1; }'
expect_error "an event's small field is not taken for the tracepoint's pointer" 'write rawtp:::sched_process_exec'
run --replay "$sample" -qn 'struct task { int id; }; ::sched_process_exec { tasks[(struct task *)arg1] = 1; }'
expect_error "with no provider it means rawtp, which a capture lacks" "cannot read a tracepoint's own arguments"

done_testing
