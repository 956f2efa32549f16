#!/usr/bin/env bash
# Every change of a run is refused in turn: it is named, with the kernel's reason, and all is undone.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/../live/safety.bash"

needs 'refused writes' error_log

refuse_changes 1 -c "$BUILD/workloads/functions" -qn "$BUSY" -n '
	pid$target:a.out:tick:entry { }
	sdt:sched::sched_process_exec /args->pid == 1/ { stack(); }
	sdt:sched::sched_switch /args->prev_pid == 1/ { @ = count(); }'

done_testing
