#!/usr/bin/env bash
# Sourced by live tests in place of lib.sh. Programs are in single quotes, $target and all.
# shellcheck disable=SC2034

# shellcheck source=t/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# shellcheck source=t/live/recorded.bash
. "$TESTS/live/recorded.bash"
# shellcheck source=t/live/needs.bash
. "$TESTS/live/needs.bash"

TRACEFS=/sys/kernel/tracing
# Where kprobes are defined.
PROBE_FILE=dynamic_events
[ -e $TRACEFS/error_log ] || PROBE_FILE=kprobe_events
TASKS=$BUILD/workloads/tasks
POINTERS=$BUILD/workloads/pointers
RUN_SECONDS=240
PAUSE=$(by_machine pause ppoll pause) # the call that pause() makes

# A pipe that stays empty: to start sleep(1) would take the emulated CPU from what is waited for.
exec {idle_pipe}<> <(:)
pause() {
	read -r -t 0.1 -u "$idle_pipe" || true
}

# eventually COMMAND...: waits for it to succeed, though not for long once the test has failed anyway.
eventually() {
	local deadline=$((SECONDS + (failure_count ? 5 : 120)))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		pause
	done
}

has_ended() {
	! kill -0 "$1" 2> /dev/null
}

# while_running PID COMMAND...: as `eventually`, for what only that process can bring about.
while_running() {
	eventually has_ended_or "$@" && "${@:2}"
}

has_ended_or() {
	has_ended "$1" || "${@:2}"
}

# has_text FILE TEXT: starts no process.
has_text() {
	local text=''
	[ ! -e "$1" ] || read -r -d '' text < "$1"
	[[ $text == *"$2"* ]]
}

# await FILE TEXT: waits for the run that `start` began to print that.
await() {
	while_running "$tracer" has_text "$@"
}

# For tests of user addresses. The others run faster without.
randomize_addresses() {
	echo 2 > /proc/sys/kernel/randomize_va_space
}

# The kernel warns once if perf copies a stack that is within ustackbytes of the top of memory, and
# not at a multiple of 8. Only a 32-bit program's can be so.
far_from_the_top() {
	PADDING=$(printf '%40000s' '')
	export PADDING
}
[ "$HOSTTYPE" != arm ] || far_from_the_top

# start PROGRAM [FLAG]...: runs dtracefs in the background until its probes are on. Sets $tracer.
start() {
	begin_run
	: > stdout 2> stderr
	"$DTRACEFS" -qn 'BEGIN { printf("ready\n"); }' -n "$@" > stdout 2> stderr &
	tracer=$!
	await stdout ready
}

# stop SIGNAL: ends that run, and leaves its results as `run` does.
stop() {
	status=0
	kill "-$1" "$tracer"
	wait "$tracer" 2> /dev/null || status=$?
	sed -i 1d stdout
}

# given NAME REASON COMMAND...: whether the kernel passes that test. If not, skips the checks of that
# name. Only for what the kernel then cannot do by any route.
given() {
	"${@:3}" && return
	skip "$1" "$2"
	return 1
}

# first_function NAME...: the first that this kernel has, for a function that has been renamed.
first_function() {
	local name
	for name; do
		grep -m 1 -x "$name" $TRACEFS/available_filter_functions && return
	done
}

# can_probe_debian NAME: its programs and libraries, unlike the workloads.
can_probe_debian() {
	given "$1" "the kernel cannot probe Thumb code, which Debian's is" test "$HOSTTYPE" != arm
}

# walks_generated_code NAME. Before Linux 4.18, perf's samples on x86-64 have no frame pointer.
walks_generated_code() {
	given "$1" '32-bit Arm has no one layout of frames' test "$HOSTTYPE" != arm && has "$1" 'Linux 4.18'
}

# With no 32-bit calls to share it, the compiler folds ksys_read() into the call's handler.
caller_of_vfs_read() {
	if [ "$HOSTTYPE" != x86_64 ] || has_symbol __ia32_sys_read; then echo ksys_read; else first_function __x64_sys_read SyS_read; fi
}

# expect_lines NAME PREFIX TEXT: the lines that start with PREFIX are TEXT, once it is taken off.
expect_lines() {
	check "$1" diff -u <(squeeze <<< "$3") <(sed -n "s/^$2 //p" stdout | squeeze)
}

# drops_add_up SEEN SENT: with the drops on standard error.
drops_add_up() {
	local total
	total=$(awk -v sum="$1" '/^dtracefs: [0-9]+ drops? on CPU [01]$/ { sum += $2 } END { print sum + 0 }' stderr)
	echo "$1 seen, $total with the drops"
	test "$total" = "$2"
}

tracefs_is_clean() {
	[ -z "$(ls $TRACEFS/instances)$(cat $TRACEFS/{$PROBE_FILE,uprobe_events})" ]
}
