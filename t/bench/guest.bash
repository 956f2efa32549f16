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

# pause SECONDS: without starting a process, which takes an emulated machine about as long.
mkfifo silence
pause() {
	read -r -t "$1" <> silence || true
}

# start_tracer COMMAND...: returns once it has printed something to the file out. Sets $tracer.
start_tracer() {
	: > out
	"$@" > out 2> err &
	tracer=$!
	until [ -s out ]; do
		kill -0 $tracer 2> /dev/null || { cat err >&2 && exit 1; }
		pause 0.1
	done
}

# start_dtracefs PROGRAM [FLAG]...
start_dtracefs() {
	start_tracer "$DTRACEFS" -qn 'BEGIN { printf("ready\n"); }' -n "$@"
}

stop_dtracefs() {
	kill -INT "$tracer"
	wait "$tracer"
}
