#!/usr/bin/env bash
# Buffers fit a cgroup's limit; a long set-up shows its progress, and stops at Ctrl-C.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

# The size of the tracer's largest perf buffer, in KiB.
perf_buffer() {
	awk '/perf_event/ { getline; if ($2 > most) most = $2 } END { print most - 4 }' "/proc/$tracer/smaps"
}

start 'profile-97 { @[ustack()] = count(); } END { trunc(@); }'
check "a profile's buffer holds two seconds of stacks" test "$(perf_buffer)" = 4096
stop INT
start 'profile-997 /pid == $target/ { @[ustack(1)] = count(); }' -c "$BUILD/workloads/stacks spin"
check 'ustack(1) copies no stack' test "$(perf_buffer)" = 2048
wait "$tracer"
check 'and has its frame' grep -q '^ *stacks`' stdout

if has "a cgroup's limit" cgroups; then
	mkdir cgroups
	mount -t cgroup2 none cgroups
	echo +memory > cgroups/cgroup.subtree_control
	mkdir cgroups/small
	echo 64M > cgroups/small/memory.max
	in_small() {
		through sh -c 'echo $$ > cgroups/small/cgroup.procs; exec "$0" "$@"' "$DTRACEFS" "$@"
	}
	SIZE='BEGIN { system("cat %s/instances/*_events/buffer_size_kb", "'$TRACEFS'"); }'
	in_small -wqn "$SIZE $COUNT" -c "$TASKS marks 30"
	check "buffers take an eighth of a cgroup's room" awk 'NR == 1 && $1 > 1000 && $1 < 4000 { fits = 1 } $1 == 30 { counts = 1 } END { exit !(fits && counts) }' stdout
	in_small -b 6m -wqn "$SIZE $COUNT" -c "$TASKS marks 30"
	check '-b wins' awk 'NR == 1 { exit $1 < 6144 }' stdout
	in_small -b 32m -qn "$COUNT" -c true
	expect_error 'unless it cannot fit' 'buffers of 2 CPUs would take .* MiB, and the cgroup has .* MiB free'
	rmdir cgroups/small
	umount cgroups
fi

run -n :::
expect_error 'a description of everything says what is wrong' 'matches every probe'

KPROBES='fbt::tcp_*[a-m]:entry { trace(arg0); }'
run --explain -n "$KPROBES"
planned=$(grep -c '_events << p:' stdout)
: > changes
script -qefc "echo \$\$ > pid; CHANGES=changes LD_PRELOAD=$BUILD/workloads/refuse.so exec $DYNAMIC -n '$KPROBES'" \
	/dev/null > stderr <&"$idle_pipe" &
terminal=$!
while_running $terminal has_text stderr 'creating probes, step'
kill -INT "$(< pid)"
status=0
wait $terminal || status=$?
check 'a terminal shows how far the set-up is' grep -Eq 'creating probes, step [0-9]+ of [0-9]+' stderr
expect_error 'Ctrl-C ends it' 'interrupted before tracing began'
check 'before the rest of its steps' test "$(grep -c /enable changes)" -lt "$planned"
check 'and nothing is left' tracefs_is_clean

done_testing
