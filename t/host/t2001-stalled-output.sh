#!/usr/bin/env bash
# SIGTERM or Ctrl-C ends a run, whatever it is waiting to write to.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

FLOOD='tick-1ms { printf("%1000d\n", n++); }'
MORE_THAN_A_PIPE='END { printf("%60000d%60000d%60000d", 1, 2, 3); }'
INTERRUPT='BEGIN { system("kill -TERM %d", $pid); }'
GAVE_UP='reader of the output has taken nothing'

# interrupt SIGNAL: once the run has begun. Descriptor 3 is a pipe that is never read after that.
interrupt() {
	local tracer=$!
	exec 3< pipe
	read -r -u 3 _
	kill "-$1" "$tracer"
	status=0
	wait "$tracer" || status=$?
	exec 3<&-
	# A new one, since a helper process may yet hold this one open, with what was not read.
	rm pipe && mkfifo pipe
}

mkfifo pipe
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" > pipe 2> stderr &
interrupt INT
expect_error 'Ctrl-C ends a run whose output is not read' "$GAVE_UP"
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" > pipe 2>&1 &
interrupt TERM
check 'also when its messages are not' test "$status" = 1
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" -o pipe 2> stderr &
interrupt TERM
expect_error 'and with -o' "$GAVE_UP"
timeout -s KILL 120 "$DTRACEFS" -wqn "BEGIN { freopen(\"pipe\"); } $FLOOD $MORE_THAN_A_PIPE" 2> stderr &
interrupt TERM
expect_error 'and with freopen()' "$GAVE_UP"
timeout -s KILL 120 "$DTRACEFS" -x oformat=openmetrics -x viewrate=1ms -o pipe \
	-qn 'tick-1ms { @[n++] = quantize(1); } END { @big = lquantize(1, 0, 9000); }' 2> stderr &
interrupt TERM
expect_error 'and with a view that has many samples left' "$GAVE_UP"

"$DTRACEFS" -qn "$FLOOD tick-1ms /n == 200/ { exit(0); }" 2> stderr | { sleep 2.5 && grep -c '[0-9]'; } > stdout
status=${PIPESTATUS[0]}
expect_output 'with no interrupt, a run waits for its reader' 200

run -wqn "$INTERRUPT END { $(printf 'freopen("pipe"); %.0s' {1..100}) }"
expect_error 'freopen() waits for a FIFO to get a reader, but only once' "couldn't freopen.*Interrupted"
run -wqn "$INTERRUPT BEGIN { @ = count(); }" --flamegraph pipe
expect_error 'so does a picture' 'cannot write pipe: Interrupted'

catches_sigterm() {
	[ "$(readlink "/proc/$1/exe")" = "$(realpath "$DTRACEFS")" ] &&
		grep -q '^SigCgt:.*[4-7c-f]...$' "/proc/$1/status"
}
"$DTRACEFS" -qn BEGIN -o pipe 2> stderr &
until catches_sigterm $! || ! kill -0 $!; do sleep 0.05; done
kill $!
wait $!
status=$?
expect_error 'and -o' 'cannot open pipe: Interrupted'
timeout 120 "$DTRACEFS" -qn 'BEGIN { trace(7); exit(0); }' -o pipe 2> stderr &
sleep 0.5
timeout 120 cat pipe > stdout
wait $!
status=$?
expect_output 'a reader that comes late gets all' 7

timeout -s KILL 120 "$DTRACEFS" -s pipe &
exec 3> pipe
kill $!
wait $!
check 'SIGTERM ends the wait for a script' test $? = 143
exec 3>&-

# on_terminal stopped|unread COMMAND...
on_terminal() {
	status=0
	TERM=xterm timeout -s KILL 120 "$BUILD/helpers/stalled_terminal" "$@" > stdout 2> stderr || status=$?
}

for how in stopped unread; do
	on_terminal $how "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE"
	expect_output "a run ends while its terminal is $how" '1 restored'
	check 'and says what is lost' grep -q "$GAVE_UP" stderr
	on_terminal $how "$DTRACEFS" --top -x viewrate=50ms -qn "tick-1ms { $(printf 'printf("%%x", rand()); %.0s' {1..24}) }"
	expect_output 'so does --top' '0 restored'
done
on_terminal unread sh -c 'exec "$@" 2>&1 > /dev/null' - "$DTRACEFS" -wqn \
	'tick-1ms { freopen("%1000d", 1); } END { freopen("%60000d%60000d", 1, 2); }'
expect_output 'a run fails if only its messages are lost' '1 restored'

done_testing
