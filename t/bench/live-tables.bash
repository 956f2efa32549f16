#!/usr/bin/env bash
# Prints the medians of what the rounds have noted. A ratio is to the best peer that lost nothing.

declare -A ROW_TITLES=([count]='Count by name' [latency]='Latency histogram' [opensnoop]=opensnoop
	[profile]='Profile at 99 Hz' [start-count]='One-liner' [start-execsnoop]=execsnoop
	[start-opensnoop]=opensnoop [start-iosnoop]=iosnoop)

# cell FIGURE FORMAT JOB TRACER
cell() {
	[ -e "$1.$3.$4" ] || { echo -n cannot && return; }
	# shellcheck disable=SC2059
	printf "$2" "$(median < "$1.$3.$4")"
	[ "$1" != cost ] || printf ' (%.1f%%)' "$(median < "share.$3.$4")"
	[ ! -e "lost.$3.$4" ] || echo -n ", lost $(sort -n "lost.$3.$4" | tail -n 1)%"
}

# ratio FIGURE JOB PEER...
ratio() {
	local peer
	for peer in "${@:3}"; do
		[[ $peer = dtracefs || ! -e $1.$2.$peer || -e lost.$2.$peer ]] || median < "$1.$2.$peer"
	done | sort -g | awk -v ours="$(median < "$1.$2.dtracefs")" '
		NR == 1 && $1 > 0 { ratio = sprintf("%.2f", ours / $1) }
		END { print ratio == "" ? "none" : ratio }'
}

# table TITLE FIGURE FORMAT RIVALS JOB...
table() {
	local job name against='the best' rivals=("${TRACERS[@]}")
	compgen -G "$2.*.dtracefs" > /dev/null || return 0
	[ "$4" = all ] || against=$4 rivals=("$4")
	echo -n "| $1 |"
	for name in "${TRACERS[@]}"; do echo -n " ${TITLES[$name]} |"; done
	echo " Against $against |"
	printf '|---|---|%s\n' "$(printf -- '---|%.0s' "${TRACERS[@]}")"
	for job in "${@:5}"; do
		[ -e "$2.$job.dtracefs" ] || continue
		echo -n "| ${ROW_TITLES[$job]}"
		[ "$2" != cost ] || echo -n ", on $(median < "untraced.$job.all") ns"
		for name in "${TRACERS[@]}"; do echo -n " | $(cell "$2" "$3" "$job" "$name")"; done
		echo " | $(ratio "$2" "$job" "${rivals[@]}") |"
	done
	echo
}

print_tables() {
	table 'Time added (throughput lost)' cost '%.0f ns' all "${LOAD_JOBS[@]}"
	table 'Memory' memory '%.1f MiB' all "${LOAD_JOBS[@]}"
	table 'Start and stop' seconds '%.2f s' bpftrace "${START_JOBS[@]/#/start-}"
}
