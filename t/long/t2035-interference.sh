#!/usr/bin/env bash
# A run whose probes are switched off by something else says so, and fails.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/../live/safety.bash"

SEEK=fbt::$(first_function __x64_sys_lseek SyS_lseek):entry
CALLS=$SEEK' /execname == "tasks" && arg0/ { n++; } END { printf("%d\n", n); }'

# end_by_itself: waits for the run that was started.
end_by_itself() {
	while_running "$tracer" test -s stderr || kill "$tracer"
	status=0
	wait "$tracer" || status=$?
}

start "$CALLS $SEEK"' /n == 30 && !told++/ { printf("seen\n"); }'
"$TASKS" marks 30
await stdout seen
trace-cmd reset
end_by_itself
expect_error 'trace-cmd reset ends the run' 'switched probes off .*set_event no longer has'
check 'with what it had seen' grep -qx 30 stdout
check 'and nothing is left' tracefs_is_clean
echo 1 > $TRACEFS/tracing_on

start "$CALLS"
echo 0 > /proc/sys/kernel/ftrace_enabled
stop INT 2> /dev/null
expect_error 'a switch is noticed at the last moment too' 'switched probes off .*ftrace_enabled'
expect_error 'the probes stay, since the kernel would lose track of them' 'probes of process .* stay'
run clean
expect_error 'clean leaves them too' 'stay in tracefs.*sysctl kernel.ftrace_enabled=1'
echo 1 > /proc/sys/kernel/ftrace_enabled
run -qn "$CALLS" -c "$TASKS marks 30"
expect_output 'once it is on again, kprobes work' 30
check 'and those have gone' tracefs_is_clean

start "$MARK { @ = count(); }"
exec 3> "$TRACEFS/instances/dtracefs_${tracer}_events/tracing_on"
echo 0 >&3
end_by_itself
exec 3>&-
expect_error 'a stopped instance ends the run' 'switched probes off .*tracing_on'
expect_error 'and what then cannot be removed is named as well' 'note: cannot remove instances/.*busy'
run clean
check 'clean removes it' tracefs_is_clean

done_testing
