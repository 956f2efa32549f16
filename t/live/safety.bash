#!/usr/bin/env bash
# Sourced by the safety tests in place of live.bash.
# shellcheck disable=SC2016,SC2034

# shellcheck source=t/live/live.bash
. "$(dirname "${BASH_SOURCE[0]}")/live.bash"

# A cross build is static, and so ignores LD_PRELOAD.
DYNAMIC=$BUILD/dynamic/dtracefs
[ -e "$DYNAMIC" ] || DYNAMIC=$DTRACEFS
MARK='syscall::lseek:entry /arg0 == 777/'
COUNT="$MARK"' { n++; } END { printf("%d\n", n); }'
# Two instances, eprobes, a kprobe, a synthetic event and triggers with variables.
BUSY='syscall::read:entry { self->p = arg1; }
	syscall::read:return /self->p && arg0 == 777/ { trace(copyinstr(self->p)); }'

tracefs_state() {
	"$TESTS/guest/tracing-state"
}

# tracefs_is STATE
tracefs_is() {
	diff -u <(echo "$1") <(tracefs_state)
}

# The process that a process started last.
last_child() {
	awk '{ print $NF }' "/proc/$1/task/$1/children"
}

# through COMMAND...: as `run`, for a command that leads to dtracefs.
through() {
	DTRACEFS=$1 run "${@:2}"
}

# fails_cleanly NUMBER FILE FLAG...: that change of the run is refused. FILE is where it goes.
# tracefs must be as $before says.
fails_cleanly() {
	through env REFUSE="$1" LD_PRELOAD="$BUILD/workloads/refuse.so" "$DYNAMIC" "${@:3}"
	failed_with 1 "(cannot create|refused '.*' in) ${2//PID/[0-9]+}[: ]" || return
	if [[ $2 =~ ^((dynamic|kprobe|uprobe)_events|.*/filter)$ ]] || grep -q "refused 'hist" stderr; then
		grep -q 'the kernel says: .*error: ' stderr || return
	fi
	tracefs_is "$before"
}

# refuse_changes FILTER FLAG...: refuses, in turn, the changes that an awk program picks from the
# run's list of them. The file's name is $NF.
refuse_changes() {
	local number file before
	before=$(tracefs_state)
	# The first run of a boot also makes the changes of its self-tests.
	run --explain "${@:2}"
	: > changes
	through env CHANGES=changes LD_PRELOAD="$BUILD/workloads/refuse.so" "$DYNAMIC" "${@:2}"
	check 'the run succeeds when nothing is refused' test "$status" = 0 -a -s changes
	while read -r -u 3 number file; do
		check "change $number, in $file" fails_cleanly "$number" "$file" "${@:2}"
	done 3< <(sed -E 's/dtracefs_[0-9]+/dtracefs_PID/g' changes | awk -F / "$1 { print NR, \$0 }")
}
