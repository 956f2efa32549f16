#!/usr/bin/env bash
# Sourced by live tests, after lib.sh. Leaves recordings in $OUT, for t/guest/replay to replay on the host.

# keep_replay RECORDING OUTPUT MESSAGES STATUS ARGUMENT...: with these arguments, and no others but
# --replay, dtracefs must give the same on the host. A script must be the file script.d.
keep_replay() {
	local kept
	kept=$OUT/$(basename "$0").replays/$((++replay_count))
	mkdir -p "$kept"
	cp "$1" "$kept/recording.dat"
	cp "$2" "$kept/stdout"
	grep -a '^dtracefs: ' "$3" > "$kept/stderr"
	echo "$4" > "$kept/status"
	printf '%s\0' "${@:5}" > "$kept/arguments"
	[ ! -e script.d ] || cp script.d "$kept"
}
replay_count=0

# As `run`, but recorded, and so not pushed down. What its command prints comes first in stdout.
run_recorded() {
	local live=() replayed=()
	while [ $# -gt 0 ]; do
		case $1 in
		-c | -p | --library | --cgroup) live+=("$1" "$2") && shift ;;
		--follow) live+=("$1") ;;
		-s | -?s) cat "$2" > script.d && live+=("$1" script.d) && replayed+=("$1" script.d) && shift ;;
		*) live+=("$1") && replayed+=("$1") ;;
		esac
		shift
	done
	# A command of -c shares dtracefs's standard output, and is not there in a replay.
	: > recorded.out
	run "${live[@]}" --record recording.dat -o recorded.out
	[ -z "$skip_reason" ] || return 0
	cat recorded.out >> stdout
	# shellcheck disable=SC2154 # run sets it
	keep_replay recording.dat recorded.out stderr "$status" "${replayed[@]}"
}
