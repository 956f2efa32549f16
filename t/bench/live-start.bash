#!/usr/bin/env bash
# How long each tracer takes to turn its probes on, and to end once it is interrupted.

# make_events JOB: prints how many it has made.
make_events() {
	case $1 in
	count) "$PACED" 250 > /dev/null && echo 250 ;;
	opensnoop) dd if=/dev/null status=none && echo 1 ;;
	execsnoop) /bin/true one two && echo 1 ;;
	iosnoop) dd if=/dev/vda of=/dev/null iflag=direct bs=12288 count=3 status=none && echo 3 ;;
	esac
}

# start_round JOB TRACER. The events in between are not timed; they show that the tracer works.
start_round() {
	# Oracle's DTrace takes so long that one round tells enough.
	[[ $2 != dtrace || ! -e $NOTES/seconds.start-$1.dtrace ]] || return 0
	# The first run fills the guest's cache of the host's files, and dtracefs's of its self-tests.
	[ -e "has-run.$2" ] || { start "$2" count && settle && stop "$2"; }

	local began=${EPOCHREALTIME/./} taken made
	start "$2" "$1"
	taken=$((${EPOCHREALTIME/./} - began))
	settle
	made=$(make_events "$1")
	pause 0.1
	began=${EPOCHREALTIME/./}
	stop "$2"
	note seconds "start-$1" "$2" $((taken + ${EPOCHREALTIME/./} - began))e-6
	check_answer "start-$1" "$2" "$made"
}

# measure_start JOB
measure_start() {
	for_each_round start_round "$1"
}
