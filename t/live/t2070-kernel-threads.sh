#!/usr/bin/env bash
# A kernel thread is named after its birth on 6.1, and at its birth on 6.12.

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

needs 'a new kernel thread' 'module pktgen'

run -qn 'sched:::off-cpu /execname == "kpktgend_0"/ { @[curpsinfo->pr_psargs] = count(); }
	END { printa("%s\n", @); }' -c "sh -c 'modprobe pktgen && rmmod pktgen'"
expect_output "a new kernel thread's arguments are its name" kpktgend_0

done_testing
