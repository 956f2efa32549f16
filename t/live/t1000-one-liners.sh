#!/usr/bin/env bash
# Common one-liners, with DTrace's output.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

DD='dd if=/dev/zero of=/dev/null count=1000 status=none'

run -n 'syscall:::entry { @[execname, probefunc] = count(); }' -c "$DD"
check 'a wildcard counts by name and call' grep -qxE '  dd {50}write {58}1000' stdout
expect_message 'the end of the command ends the run' 'pid [0-9]+ has exited'
check 'the tracer does not see itself' test -z "$(grep dtracefs stdout)"

# The loader reads the first 832 bytes of the C library.
run -n 'syscall::read:entry /pid == $target/ { @ = quantize(arg2); }' -c "$DD"
printf '%s\n' '' '' \
	'           value  ------------- Distribution ------------- count    ' \
	'             256 |                                         0        ' \
	'             512 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 1001     ' \
	'            1024 |                                         0        ' '' > expected
expect_exactly 'quantize prints as DTrace does' < expected

run -qn 'syscall::write:entry { self->t = timestamp; }
	syscall::write:return /self->t/ { @[errno] = avg(timestamp - self->t); self->t = 0; }
	tick-1s { printa(@); trunc(@); }' -c 'sh -c "echo > /dev/null; echo 2>&- > /dev/full; sleep 2"'
check 'latency is averaged by errno' grep -qE '^ +28 +[1-9][0-9]{2,9}$' stdout

run -n 'syscall::openat:entry { printf("%s %s", execname, copyinstr(arg1)); }' -c 'head -c0 /etc/passwd'
check 'the default header is printed' grep -qx 'CPU     ID                    FUNCTION:NAME' stdout
check 'a path is copied in' grep -qxE '  [01] +[0-9]+ {21}openat:entry head /etc/passwd' stdout
expect_message 'the match is announced' "description 'syscall::openat:entry ' matched 1 probe$"

run -qn 'sdt:task::task_rename { printf("%s>%s %s\n", args->oldcomm, args[2], stringof(arg2)); }' \
	-c "$TASKS renames 2"
expect_output 'a tracepoint has its fields by name and by number' \
	$'tasks>[x]{y} [x]{y}\n[x]{y}>two\nlines two\nlines'

run -lvn 'sdt:sched::sched_switch' -n 'syscall::openat:entry'
check '-lv shows a tracepoint'\''s fields' grep -qF 'args[4]: string next_comm' stdout
if has "a call's arguments" 'events for single calls'; then
	check '-lv shows a call'\''s arguments' grep -qF 'args[1]: char * filename' stdout
fi

echo nop > tracers
mount --bind tracers $TRACEFS/available_tracers
run -n 'sdt:ftrace::hwlat'
expect_error 'a tracer that the kernel lacks is named by its option' CONFIG_HWLAT_TRACER
echo 'hwlat nop' > tracers
run --explain -n 'sdt:ftrace::hwlat { trace(args->duration); }'
umount $TRACEFS/available_tracers
check 'where it is listed, the plan starts it in an instance' grep -qE 'hwlat.*_hwlat/current_tracer|_hwlat/current_tracer.*hwlat' stdout

run -n 'syscall::opnat:entry'
expect_error 'a misspelt probe gets a suggestion' 'openat'

done_testing
