#!/usr/bin/env bash
# Sourced after live.bash: runs one script in the kernel and in the VM at once, over one workload.

# start_tracer NAME COMMAND...: returns once BEGIN has printed, or the run has failed.
start_tracer() {
	local name=$1
	shift
	mkfifo "$name.pipe"
	"$@" > "$name.pipe" 2> "$name.err" 3>&- &
	tracer=$!
	exec {from_tracer}< "$name.pipe"
	read -r -u "$from_tracer" _
	cat <&"$from_tracer" > "$name.out" 3>&- &
	exec {from_tracer}<&-
	rm "$name.pipe"
}

# events_in_tables PID: the events that the named tables of a run hold.
events_in_tables() {
	local instance=$TRACEFS/instances/dtracefs_$1_events
	# shellcheck disable=SC2016 # awk's fields
	sed "s,\\(.*\\):\\(.*\\),$instance/events/\\1/\\2/hist," "$instance/set_event" |
		xargs awk '/^# trigger info/ { named = /hist:name=/ }
			named && $1 == "Hits:" { hits += $2 } END { print hits + 0 }' /dev/null
}

# hold_workload SEED [PROGRAM]: sets $workload. Closing descriptor 3 ends it.
hold_workload() {
	echo 1000 > /proc/sys/kernel/ns_last_pid
	rm -f control progress
	mkfifo control progress
	"$BUILD/workloads/edges" "$@" < control > progress 2> /dev/null &
	workload=$!
	exec 3> control 4< progress
}

run_workload() {
	echo >&3
	read -r -u 4 _
	echo 3000 > /proc/sys/kernel/ns_last_pid
}

# Ends it, and waits for the tracers too.
release_workload() {
	exec 3>&- 4<&-
	wait
	cat kernel.err vm.err >> stderr
}

# run_both SEED MODE FLAG...: leaves kernel.out, vm.out, their .err files, and $held.
# The script's BEGIN must print one line.
run_both() {
	local seed=$1 mode=$2 counter
	shift 2
	: > stderr
	hold_workload "$seed" "$BUILD/workloads/seek32"
	start_tracer kernel "$DTRACEFS" -q -x "pushdown=$mode" -x histsize=2048 -p $workload "$@"
	counter=$tracer
	start_tracer vm "$DTRACEFS" -q -x pushdown=off -p $workload "$@"
	run_workload
	# shellcheck disable=SC2034 # for the caller
	held=$(events_in_tables "$counter")
	release_workload
}

paths_agree() {
	diff -a -u -F '^program' vm.out kernel.out | head -n 60
	cmp -s vm.out kernel.out && [ -s vm.out ] && [ ! -s kernel.err ] && [ ! -s vm.err ]
}
