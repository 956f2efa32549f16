#!/usr/bin/env bash
# Ending a run in bad weather, as far as that needs no kernel.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

FLOOD='tick-1ms { printf("%1000d\n", n++); }'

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
MORE_THAN_A_PIPE='END { printf("%60000d%60000d%60000d", 1, 2, 3); }'
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" > pipe 2> stderr &
interrupt INT
expect_error 'Ctrl-C ends a run whose output is not read' 'reader of the output has taken nothing'
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" > pipe 2>&1 &
interrupt TERM
check 'also when its messages are not' test "$status" = 1
timeout -s KILL 120 "$DTRACEFS" -qn "$FLOOD $MORE_THAN_A_PIPE" -o pipe 2> stderr &
interrupt TERM
expect_error 'and with -o' 'reader of the output has taken nothing'

"$DTRACEFS" -qn "$FLOOD tick-1ms /n == 200/ { exit(0); }" 2> stderr | { sleep 2.5 && grep -c '[0-9]'; } > stdout
status=${PIPESTATUS[0]}
expect_output 'with no interrupt, a run waits for its reader' 200

# The command is held until BEGIN is over.
"$DTRACEFS" -wqn 'BEGIN { system("kill -KILL %d", $pid); }' -c 'echo ran' 2> stderr | timeout 120 cat > stdout
check 'a command is not left stopped by kill -9' test "${PIPESTATUS[0]} $(cat stdout)" = '137 ran'

"$DTRACEFS" -wqn 'tick-10ms { system("grep -q \"^State:.T\" /proc/%d/status && kill -KILL %d", $target, $pid); }' \
	-c "setsid sh -c 'kill -STOP \$\$; echo woke'" 2> stderr | timeout 120 cat > stdout
check 'nor is one that was stopped later' test "${PIPESTATUS[0]} $(cat stdout)" = '137 woke'

for subcommand in doctor clean; do
	run $subcommand --help
	check "$subcommand has help" grep -q "^Usage: dtracefs $subcommand" stdout
	run $subcommand -n BEGIN
	expect_error "$subcommand takes no program" "$subcommand does not take '-n'" 2
done

done_testing
