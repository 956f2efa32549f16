#!/usr/bin/env bash
# Ending a run in bad weather, as far as that needs no kernel.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# The command is held until BEGIN is over.
"$DTRACEFS" -wqn 'BEGIN { system("kill -KILL %d", $pid); }' -c 'echo ran' 2> stderr | timeout 120 cat > stdout
check 'a command is not left stopped by kill -9' test "${PIPESTATUS[0]} $(cat stdout)" = '137 ran'

"$DTRACEFS" -wqn 'tick-10ms { system("grep -q \"^State:.T\" /proc/%d/status && kill -KILL %d", $target, $pid); }' \
	-c "setsid sh -c 'kill -STOP \$\$; echo woke'" 2> stderr | timeout 120 cat > stdout
check 'nor is one that was stopped later' test "${PIPESTATUS[0]} $(cat stdout)" = '137 woke'

# BEGIN puts the run 1,500 slow ticks behind, and each of them interrupts it.
run -wqn 'BEGIN { system("sleep 1.5"); } tick-1ms { ran++; system("kill %d; sleep 1", $pid); }
	END { printf("%d\n", ran < 100); }' --record slow.dat
expect_output 'a second interrupt skips the firings that are left, and END runs' 1
expect_message 'they are counted' ' [0-9]{4,} drops .*second interrupt'
mv stderr live.err
run -wqn 'BEGIN { } tick-1ms { ran++; } END { printf("%d\n", ran < 100); }' --replay slow.dat
expect_output 'a replay lacks them too' 1
check 'and says so' diff live.err stderr

for subcommand in doctor clean; do
	run $subcommand --help
	check "$subcommand has help" grep -q "^Usage: dtracefs $subcommand" stdout
	run $subcommand -n BEGIN
	expect_error "$subcommand takes no program" "$subcommand does not take '-n'" 2
done

done_testing
