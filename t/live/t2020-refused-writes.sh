#!/usr/bin/env bash
# A change that the kernel refuses is named, with the kernel's reason, and all is undone. This
# refuses a trigger, once there are probes and an instance; t/long/ refuses every change.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

refuse_changes '$NF == "trigger" && ++triggers == 2' -x pushdown=require -c true \
	-qn 'sdt:sched::sched_switch /args->prev_pid == 1/ { @ = max(pid); }'
check 'there was one to refuse' test "$test_count" = 2

done_testing
