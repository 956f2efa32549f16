#!/usr/bin/env bash
# A change that the kernel refuses is named, with the kernel's reason, and all is undone. This
# refuses a trigger and a switch, once there are probes and an instance; t/long/ refuses all.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

needs 'refused writes' error_log

if has 'a refused trigger' 'hist triggers'; then
	refuse_changes '$NF == "trigger" && ++triggers == 2' -x pushdown=require -c true \
		-qn 'sdt:sched::sched_switch /args->prev_pid == 1/ { @ = max(pid); }'
	check 'there was one to refuse' test "$test_count" = 2
fi

test_count_before=$test_count
refuse_changes '$NF == "enable" && ++switches == 2' -c true -qn "$COUNT" -n 'fbt::vfs_read:return { n++; }'
check 'there was a switch to refuse' test $((test_count - test_count_before)) = 2

done_testing
