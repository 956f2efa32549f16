#!/usr/bin/env bash
# Features that -x without= cannot take away, hidden here by empty folders.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

! kernel_has 'events for single calls' || mount -t tmpfs none $TRACEFS/events/syscalls
run -qn "$COUNT" -c "$TASKS marks 30"
expect_output "without each call's own events, the shared ones count" 30
FIRST_PATH='syscall::openat:entry /arg0 == 777 && !seen++/ { trace(copyinstr(arg1)); }'
run -qn "$FIRST_PATH" -c "$POINTERS paths"
expect_output "and a kprobe on the call's handler copies memory" first
run -x without=kprobe -qn "$FIRST_PATH" -c true
expect_error 'which the shared ones cannot' CONFIG_FTRACE_SYSCALLS
run doctor
check 'doctor names the option' grep -q CONFIG_FTRACE_SYSCALLS stdout

mount -t tmpfs none $TRACEFS/events/raw_syscalls
run -qn "$COUNT" -c true
expect_error 'without either, so does a program' CONFIG_FTRACE_SYSCALLS
umount $TRACEFS/events/*syscalls

[ ! -d /sys/kernel/btf ] || mount -t tmpfs none /sys/kernel/btf
run -n 'syscall::lseek:entry { trace(curthread->prio); }' -c true
expect_error 'a kernel with no BTF is told so' CONFIG_DEBUG_INFO_BTF
[ ! -d /sys/kernel/btf ] || umount /sys/kernel/btf

done_testing
