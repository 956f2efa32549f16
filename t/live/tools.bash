#!/usr/bin/env bash
# Sourced by the tools' tests in place of live.bash. Many tools watch one workload, since each
# takes seconds to start.
# shellcheck disable=SC2016,SC2034

# shellcheck source=t/live/live.bash
. "$(dirname "${BASH_SOURCE[0]}")/live.bash"

CHORES=$BUILD/workloads/chores
declare -A tracers statuses

# Sets $NAP to the kernel's function in which `chores nap` waits, and $SLEEP to the one that it calls.
find_nap_functions() {
	NAP=$(first_function __do_semtimedop do_semtimedop do_sigtimedwait __x64_sys_rt_sigtimedwait) SLEEP=schedule_hrtimeout_range
	[ "$NAP" != do_semtimedop ] || SLEEP=schedule_timeout
}

# watch TOOL[.LABEL] [FLAG]...: starts it in the background. With KEEPS_REPLAYS set it is recorded, and
# must print the same when it is replayed, unless it is one that leaves something out then.
watch() {
	local tool=${1%.*} record=()
	if [ -n "${KEEPS_REPLAYS:-}" ] && ! grep -q IS_LIVE "$TESTS/../toolkit/$tool.d"; then
		printf '%s\0' "$tool" "${@:2}" | sed -z '/^--cgroup=/d' > "$1.words"
		record=(--record "$1.dat")
	fi
	# Here, lest `during` take an earlier run's output for this one's.
	: > "$1.out"
	"$DTRACEFS" "$tool" "${record[@]}" "${@:2}" > "$1.out" 2> "$1.err" &
	tracers[$1]=$!
}

# during COMMAND...: runs it once the tools are tracing, and then ends them. Sets $worker to its
# process id, and leaves its output in the file `said`.
during() {
	local tool words
	: > stderr
	for tool in "${!tracers[@]}"; do
		while_running "${tracers[$tool]}" test -s "$tool.out"
	done
	"$@" > said &
	worker=$!
	wait "$worker"
	kill -TERM "${tracers[@]}" 2> /dev/null
	for tool in "${!tracers[@]}"; do
		wait "${tracers[$tool]}"
		statuses[$tool]=$?
		[ -e "$tool.words" ] || continue
		mapfile -d '' words < "$tool.words"
		keep_replay "$tool".{dat,out,err} "${statuses[$tool]}" "${words[@]}"
	done
	tracers=()
}

# extract TOOL AWK_PROGRAM: leaves its results as `run` does, with what the program makes of its output.
extract() {
	begin_run || return 0
	status=${statuses[$1]}
	cp "$1.err" stderr
	awk -v worker="$worker" "$2" "$1.out" > stdout
}

# shows TOOL NAME AWK_PROGRAM TEXT: the tool succeeded, and the program makes TEXT of its output.
shows() {
	extract "$1" "$3"
	expect_output "$1 $2" "$4"
}

# For `shows`: the buckets of distributions that are not empty; and the sum of those from a value up.
BUCKETS='$2 ~ /^\|/ && $NF { print $1, $NF }'
total_from() {
	echo "\$2 ~ /^\\|/ && \$1 >= $1 { total += \$NF }"
}
