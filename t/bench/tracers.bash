#!/usr/bin/env bash
# Starts and stops dtracefs and its peers on the programs of jobs/, and reads their answers.
# The peers run in $PEERS, a Debian root folder. Sourced after guest.bash.
# shellcheck disable=SC2034

read -ra TRACERS <<< "${TRACERS:-dtracefs bpftrace dtrace ply}"
declare -A TITLES=([dtracefs]=dtracefs [bpftrace]=bpftrace [dtrace]='Oracle DTrace' [ply]=ply)
declare -A SUFFIXES=([dtracefs]=d [bpftrace]=bt [dtrace]=d [ply]=ply)
JOBS=$BENCH/jobs
NOTES=$OUT

mount_peers() {
	local folder
	for folder in proc sys dev run var/tmp; do mount --rbind "/$folder" "$PEERS/$folder"; done
}

# can_do TRACER JOB
can_do() {
	[ -e "$JOBS/$2.${SUFFIXES[$1]}" ]
}

# become TRACER JOB. Each peer gets buffers as large as dtracefs's where it prints a line for each event.
become() {
	local file=$JOBS/$2.${SUFFIXES[$1]}
	case $1:$2 in
	dtracefs:*snoop) exec "$DTRACEFS" "$2" ;;
	dtracefs:*) exec "$DTRACEFS" -qs "$file" ;;
	bpftrace:*)
		[ "$2" != opensnoop ] || export BPFTRACE_PERF_RB_PAGES=2048 BPFTRACE_MAX_STRLEN=256
		__BPFTRACE_NOTIFY_PROBES_ATTACHED=1 exec chroot "$PEERS" bpftrace --no-warnings -B full -e "$(< "$file")"
		;;
	# It would leave the interrupt ignored, as a shell's background jobs have it.
	dtrace:*) exec env --default-signal=INT chroot "$PEERS" dtrace -x switchrate=50hz -qn "$(< "$file")" ;;
	ply:*) exec chroot "$PEERS" ply -ku "$(< "$file")" ;;
	esac
}

is_ready() {
	[[ $(< out) =~ ready|UID|PROBES_ATTACHED ]]
}

# start TRACER JOB: returns once its probes are on. Sets $tracer.
start() {
	: > out 2> err
	become "$1" "$2" > out 2> err &
	tracer=$!
	: > "has-run.$1"
	until is_ready; do
		kill -0 "$tracer" 2> /dev/null || fail "$1 cannot start $2"
		pause 0.01
	done
}

# ply runs BEGIN a moment before its other probes are on.
settle() {
	pause 0.2
}

# stop TRACER. A peer is judged by its answer alone.
stop() {
	local deadline=$((SECONDS + 4))
	kill -INT "$tracer"
	# After a flood it may take no notice.
	while [ "$1" = ply ] && kill -0 "$tracer" 2> /dev/null; do
		((SECONDS < deadline)) || kill -KILL "$tracer"
		pause 0.01
	done
	wait "$tracer" 2> /dev/null || [ "$1" != dtracefs ] || fail 'dtracefs failed'
}

fail() {
	tail -n 20 out err >&2
	echo "$0: $1" >&2
	exit 1
}

# events_seen JOB: how many of the workload's events the file out accounts for, whoever wrote it.
events_seen() {
	case $1 in
	count | profile) awk '/saturate|paced/ { sum += $NF } END { print sum + 0 }' out ;;
	# A count follows D's bar, and comes before the others'.
	latency) sed -nE 's/^ *[0-9]+ \|[@ ]* ([0-9]+) *$/\1/p; s/^\s*\[.*[])]\s+([0-9]+) (\||┤).*/\1/p' out |
		awk '{ sum += $1 } END { print sum + 0 }' ;;
	opensnoop) grep -Ec '^ *0 +[0-9]+ (saturate|dd) +[0-9]+ /dev/null *$' out || true ;;
	execsnoop) grep -Ec '^ *0 +[0-9]+ +[0-9]+ /bin/true one two *$' out || true ;;
	iosnoop) grep -Ec '^ *0 +[0-9]+ (R[A-Z]* +)? *[0-9]+ +12288 +dd\b' out || true ;;
	esac
}

# note FIGURE JOB TRACER VALUE: keeps one round's value.
note() {
	echo "$4" >> "$NOTES/$1.$2.$3"
}

# check_answer JOB TRACER EXPECTED [PERCENT]: notes the share that is missing, unless it is within PERCENT.
# A peer may miss events. dtracefs must say so if it does, and nobody may see too many.
check_answer() {
	local missing=$(($3 - $(events_seen "${1#start-}"))) allowed=$(($3 * ${4:-0} / 100))
	((missing >= -allowed)) || fail "$2 saw $((-missing)) events too many in $1"
	((missing > allowed)) || return 0
	[ "$2" != dtracefs ] || grep -q drop err || ((allowed)) || fail "dtracefs lacks $missing events in $1"
	note lost "$1" "$2" $(((100 * missing + $3 - 1) / $3))
}
