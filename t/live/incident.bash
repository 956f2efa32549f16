#!/usr/bin/env bash
# Sourced by the tests of `dtracefs incident` in place of tools.bash. Tools run live beside the recorder.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "${BASH_SOURCE[0]}")/tools.bash"

# As `watch`, and notes its flags for `agrees`. Unless they are paced, tracers keep each other busy.
beside() {
	printf '%s\0' "${1%.*}" "${@:2}" > "$1.flags"
	watch "$1" -x switchrate=10hz "${@:2}"
}

# ask WORD...: as `run`, on the recording.
ask() {
	run "$@" --replay incident.dat
}

have_same_answer() {
	cat "$1.err"
	[ "$status" = 0 ] && [ "${statuses[$1]}" = 0 ] && ! grep error stderr &&
		diff <(awk "$2" "$1.out") <(awk "$2" stdout) && awk "$2" stdout | grep -E -- "$3"
}

# agrees TOOL AWK_PROGRAM PATTERN: the program makes the same of its replay as of its live output,
# and that has the pattern. Times must be left out: each run has its own record of an event.
agrees() {
	local words
	mapfile -d '' words < "$1.flags"
	ask "${words[@]}"
	check "$1 answers as it did live" have_same_answer "$@"
}

# With no types, the first run after a boot reads the disk to find layouts. The others would show that.
kernel_has types || run -qn 'io:::start { trace(args[2]->fi_name); }' -c true
