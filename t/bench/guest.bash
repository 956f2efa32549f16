#!/usr/bin/env bash
# Sourced by the benchmarks that trace. They run as root, in a guest, in a scratch folder.
# shellcheck disable=SC2034

set -eu
export LC_ALL=C
BUILD=$(realpath "${BUILD:-build}")
DTRACEFS=$BUILD/bin/dtracefs
PACED=$BUILD/workloads/paced
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

median() {
	sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# start_tracer COMMAND...: returns once it has printed "ready" to the file out. Sets $tracer.
start_tracer() {
	: > out
	"$@" > out 2> err &
	tracer=$!
	until grep -q ready out; do
		kill -0 $tracer 2> /dev/null || { cat err >&2 && exit 1; }
		sleep 0.2
	done
}

# start_dtracefs PROGRAM [FLAG]...
start_dtracefs() {
	start_tracer "$DTRACEFS" -qn 'BEGIN { printf("ready\n"); }' -n "$@"
}

stop_tracer() {
	kill -INT "$tracer"
	wait "$tracer"
}

# The CPU time of the tracer so far, in nanoseconds.
tracer_time() {
	local time
	read -r time _ < "/proc/$tracer/schedstat"
	echo "$time"
}

# call_time CALLS: the nanoseconds that a getppid takes.
call_time() {
	"$PACED" "$1" | cut -d ' ' -f 3
}
