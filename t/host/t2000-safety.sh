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

for subcommand in doctor clean; do
	run $subcommand --help
	check "$subcommand has help" grep -q "^Usage: dtracefs $subcommand" stdout
	run $subcommand -n BEGIN
	expect_error "$subcommand takes no program" "$subcommand does not take '-n'" 2
done

done_testing
