#!/usr/bin/env bash
# The manual's examples that trace the kernel. ONLY, a pattern, picks them by page and line.

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"
# shellcheck source=t/docs.bash
. "$TESTS/docs.bash"

extract_examples
prepare_examples
cp "$BUILD/workloads/shop" .
cp "$BUILD/workloads/functions" server
echo 'print(len("calls"))' > calls.py
"$DTRACEFS" tools opensnoop > mine.d

# Stands in for the reader, who presses Ctrl-C a moment after tracing has begun.
cat > bin/dtracefs <<END
#!/bin/bash
[ "\$1" = doctor ] || {
	while [ -e /proc/\$\$ ] && ! ls -l /proc/\$\$/fd | grep -qE 'trace_pipe_raw|perf_event|/hist\$' &&
		((SECONDS < 20)); do
		sleep 1
	done
	sleep 0.5
	kill -INT \$\$
} > /dev/null 2>&1 &
exec '$DTRACEFS' "\$@"
END
chmod +x bin/dtracefs

# Its library gives it static probes too.
LD_PRELOAD=$BUILD/workloads/plugin.so "$BUILD/workloads/functions" wait &
running=$!

if kernel_has cgroups; then
	mkdir groups && mount -t cgroup2 none groups && mkdir groups/shop.service
	trap 'cd /; rmdir "$SCRATCH/groups/shop.service"; umount "$SCRATCH/groups"; rm -rf "$SCRATCH"' EXIT
fi

# What an example needs that this guest lacks, if anything.
lack() {
	! grep -qE "'(php|ruby|java|postgres)" "$1" || echo 'make test-apps has this runtime'
	! grep -qE 'fbt:.*args\[|mib:::' "$1" || kernel_has types || echo 'the kernel lacks types'
	! grep -q __per_cpu_offset "$1" || { kernel_has types && kernel_has variables; } || echo 'the kernel lacks types or variables'
	! grep -q -e --cgroup "$1" || kernel_has cgroups || echo 'the kernel lacks cgroups'
	! grep -q 'cpc:::cache' "$1" || echo 'the emulator has no hardware counters'
	! grep -q -- --emit-sh "$1" || [ -e $TRACEFS/events/sched/sched_switch/hist ] || echo 'the kernel has no hist triggers'
}

for example in found/*.sh; do
	place=$(< "${example%.sh}.place")
	# The cases of incidents.md have tests of their own, each with its server.
	if ! needs_kernel "$example" || [[ $place == *incidents.md* ]] || [[ ! $place =~ ${ONLY:-.} ]]; then
		continue
	elif [ -n "$(lack "$example")" ]; then
		skip "$place" "$(lack "$example")"
	else
		sed -i -E "s/-p (123|PID)/-p $running/" "$example"
		check_example "$example"
	fi
done
kill $running
check 'tracefs is as it was' tracefs_is_clean
done_testing
