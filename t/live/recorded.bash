#!/usr/bin/env bash
# Sourced by live.bash. Leaves recordings in $OUT, for t/guest/replay to replay on the host.

# keep_replay RECORDING OUTPUT MESSAGES STATUS ARGUMENT...: with these arguments, and no others but
# --replay, dtracefs must give the same on the host. A script must be the file script.d.
keep_replay() {
	local kept
	kept=$OUT/$(basename "$0").replays/$((++replay_count))
	mkdir -p "$kept"
	cp "$1" "$kept/recording.dat"
	cp "$2" "$kept/stdout"
	cp "$3" "$kept/stderr"
	echo "$4" > "$kept/status"
	printf '%s\0' "${@:5}" > "$kept/arguments"
	[ ! -e script.d ] || cp script.d "$kept"
}
replay_count=0

# As `run`, but the run is also recorded, and so not pushed down.
run_recorded() {
	local live=() replayed=()
	while [ $# -gt 0 ]; do
		case $1 in
		-c | -p | --library) live+=("$1" "$2") && shift ;;
		-s | -?s) cat "$2" > script.d && live+=("$1" script.d) && replayed+=("$1" script.d) && shift ;;
		*) live+=("$1") && replayed+=("$1") ;;
		esac
		shift
	done
	run "${live[@]}" --record recording.dat
	# shellcheck disable=SC2154 # run sets it
	keep_replay recording.dat stdout stderr "$status" "${replayed[@]}"
}
