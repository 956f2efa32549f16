#!/usr/bin/env bash
# A thread of the target that has the id of one that has just exited.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

needs 'reused ids' ns_last_pid set_event_notrace_pid

REUSE=$BUILD/workloads/reuse
MARKS='syscall::lseek:entry /pid == $target && arg0 == 777/ { @ = count(); }'

# trace_reuse PROGRAM
trace_reuse() {
	rm -f go said
	"$REUSE" own 4 > said &
	local process=$!
	while_running $process has_text said waiting
	start "$1" -p $process
	listed=$(cat "$TRACEFS"/instances/*_target/set_event_notrace_pid 2> /dev/null)
	touch go
	status=0
	wait $process "$tracer" || status=$?
}

trace_reuse "$MARKS"
expect_output "its system calls are seen, where the id was the target's" $'ready\n8'
check 'though the kernel leaves out other processes' grep -qx $$ <<< "$listed"
trace_reuse 'pid$target:a.out:mark:entry { @ = count(); }'
expect_output 'and so are its functions' $'ready\n8'

# Whether the id is taken before the kernel has unlisted it is a race.
is_whole_or_says_not() {
	succeeded_with 2 || { grep -q 'took the id of one' stderr && grep -q 'is incomplete' stdout; }
}
sleep 600 &
run -qn "$MARKS" -c "$REUSE other $!" 2> /dev/null
check "where it was another process's, they are seen or reported" is_whole_or_says_not

done_testing
