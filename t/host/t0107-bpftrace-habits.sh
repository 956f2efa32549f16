#!/usr/bin/env bash
# What bpftrace would have taken is an error that shows how D spells it.
. "$(dirname "$0")/../lib.sh"

# Each line is a program, and after a # the end of its note.
while IFS='#' read -r program spelling; do
	run --replay "$TESTS/../examples/sample.dat" -n "$program" < /dev/null
	check "$program" test "$status $(grep '^note: ' stderr | grep -cF -- "$spelling")" = '1 1'
done << 'END'
BEGIN { @[comm] = count(); }#in D, write execname
BEGIN { trace(nsecs); }#in D, write timestamp
BEGIN { trace(retval); }#in D, write arg1 at a function's return
BEGIN { @[kstack] = count(); }#in D, write stack()
BEGIN { @ = hist(arg0); }#hist() is bpftrace's; in D, write quantize(x)
BEGIN { trace(str(arg0)); }#in D, write copyinstr(p)
BEGIN { delete(@start[tid]); }#in D, write name[key] = 0
BEGIN { @start[tid] = timestamp; }#self->name, with no @
BEGIN { $bytes = 1; }#this->bytes
kprobe:vfs_read { }#in D, write fbt::vfs_read:entry
kretprobe:vfs_* { }#in D, write fbt::vfs_*:return
tracepoint:syscalls:sys_exit_read { }#in D, write syscall::read:return
t:sched:sched_switch { }#in D, write sdt:SYSTEM::EVENT
uprobe:/bin/bash:readline { }#in D, write pid$target:MODULE:FUNCTION:entry
profile:hz:99 { }#in D, write profile-99
interval:s:5 { }#in D, write tick-5s
END

run -qn 'BEGIN { comm = 1; self->nsecs = 2; trace(comm + self->nsecs); exit(0); }'
expect_output "its names are free for a script's own variables" 3

done_testing
