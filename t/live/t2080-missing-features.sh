#!/usr/bin/env bash
# Features that -x without= cannot take away, hidden here by empty folders.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

mount -t tmpfs none $TRACEFS/events/syscalls
run -qn "$COUNT" -c "$TASKS marks 30"
expect_output "without each call's own events, the shared ones count" 30
run -n 'syscall::openat:entry { trace(copyinstr(arg1)); }' -c true
expect_error 'but cannot copy memory' CONFIG_FTRACE_SYSCALLS
run doctor
check 'doctor names the option' grep -q CONFIG_FTRACE_SYSCALLS stdout

mount -t tmpfs none $TRACEFS/events/raw_syscalls
run -qn "$COUNT" -c true
expect_error 'without either, so does a program' CONFIG_FTRACE_SYSCALLS
umount $TRACEFS/events/{raw_,}syscalls

mount -t tmpfs none /sys/kernel/btf
run -n 'syscall::lseek:entry { trace(curthread->prio); }' -c true
expect_error 'a kernel with no BTF is told so' CONFIG_DEBUG_INFO_BTF
umount /sys/kernel/btf

done_testing
