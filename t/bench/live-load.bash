#!/usr/bin/env bash
# What each tracer costs a workload that keeps every CPU busy, in time and in memory.
# shellcheck disable=SC2154 # tracers.bash sets $tracer

declare -A MODES=([count]=call [latency]=call [opensnoop]=open [profile]=steal)
declare -A MILLISECONDS=([count]=1200 [latency]=1200 [opensnoop]=1200 [profile]=2400)

HOLDER=/sys/kernel/tracing/instances/holder

# The first event that ftrace enables patches the scheduler, which is where QEMU makes a guest panic.
hold_scheduler_hooks() {
	mkdir $HOLDER
	echo 1 > $HOLDER/events/power/suspend_resume/enable
}

release_scheduler_hooks() {
	rmdir $HOLDER
}

# Memory that is neither free nor on the lists of processes' and files' pages, in KiB.
kernel_memory() {
	awk '$1 == "MemTotal:" { used += $2 }
		$1 ~ /^(MemFree|Active|Inactive|Unevictable):$/ { used -= $2 }
		$1 == "count:" { used -= 4 * $2 }
		END { print used }' /proc/meminfo /proc/zoneinfo
}

peak_memory() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$tracer/status"
}

# time_untraced JOB: sets $untraced, the picoseconds of one piece of work.
time_untraced() {
	local pieces taken
	read -r pieces taken < <("$SATURATE" "${MODES[$1]}" $((MILLISECONDS[$1] / 3)))
	untraced=$((1000 * taken / pieces))
}

# is_out_of_the_race JOB TRACER: a peer that has lost events, or is far behind and slow to start.
is_out_of_the_race() {
	case $1:$2 in
	*:dtracefs) false ;;
	opensnoop:dtrace | profile:dtrace) [ -e "$NOTES/cost.$1.$2" ] ;;
	*) [ -e "$NOTES/lost.$1.$2" ] ;;
	esac
}

# load_round JOB TRACER. The untraced time is the mean of those just before and just after.
load_round() {
	! is_out_of_the_race "$1" "$2" || return 0

	local before=$untraced kernel pieces taken
	kernel=$(kernel_memory)
	start "$2" "$1"
	# dtracefs does this for itself.
	renice -n -20 -p "$tracer" > /dev/null
	settle
	kernel=$(($(kernel_memory) - kernel))
	read -r pieces taken < <("$SATURATE" "${MODES[$1]}" "${MILLISECONDS[$1]}" "$tracer")
	note memory "$1" "$2" $(((kernel + $(peak_memory)) * 1000 / 1024))e-3
	stop "$2"
	if [ "$1" = profile ]; then
		check_answer "$1" "$2" $((99 * $(nproc) * MILLISECONDS[$1] / 1000)) 15
	else
		check_answer "$1" "$2" "$pieces"
	fi
	time_untraced "$1"

	local plain=$(((before + untraced) / 2)) traced=$((1000 * taken / pieces))
	note untraced "$1" all $((plain / 1000))
	note cost "$1" "$2" $((traced - plain))e-3
	note share "$1" "$2" $((10000 * (traced - plain) / traced))e-2
}

# measure_load JOB
measure_load() {
	time_untraced "$1"
	for_each_round load_round "$1"
}
