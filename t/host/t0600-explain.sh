#!/usr/bin/env bash
# What --explain, --emit-sh and -x pushdown do where there is no kernel to count in.
. "$(dirname "$0")/../lib.sh"

SAMPLE=$TESTS/../examples/sample.dat
COUNT='sdt:sched::sched_switch /args->prev_pid/ { @[args->next_comm, cpu] = count(); }'

run --explain -n 'BEGIN { printf("ran"); exit(3); }'
expect_output '--explain runs nothing, and needs no root for BEGIN' "
-n:1:1: dtrace:::BEGIN
runs in: the VM
because: its probes fire in dtracefs itself
tracefs writes: none"

run --explain --replay "$SAMPLE" -n "$COUNT"
check 'a replay never lowers' grep -q 'because: *a recording has no kernel' stdout
check 'what is captured is listed' grep -Eq 'captures: +arg1, arg4, cpu' stdout

run -x pushdown=require --replay "$SAMPLE" -n "$COUNT"
expect_error 'require fails on a replay' 'cannot run the clause at line 1: a recording'

run -x pushdown=require -qn 'BEGIN { @ = sum(2); exit(0); }'
expect_output 'require leaves BEGIN alone' 2

run --emit-sh -n 'tick-1s { trace(1); }'
expect_error 'a script has no ticks' 'cannot run this: it has no ERROR or tick'

run --emit-sh -n 'profile-97 { @ = count(); }'
expect_error 'nor perf events, to count' 'its firings come from perf'

run --emit-sh -n 'profile-97 { trace(arg0); }'
expect_error 'or to print' 'cannot run this: its firings come from perf'

run --emit-sh --flamegraph f.svg -n 'BEGIN { }'
expect_error 'a script draws nothing' 'cannot go with --emit-sh' 2
{
	sed -n '/^show() {/,/^}/p' "$TESTS/../histtrigger/shell/parts/start.sh"
	printf '%s\n' "printf 'a\\033b\\302\\233\\303\\201\\302\\251\\nno\\033newline' | show"
} > show.sh
for shell in sh bash 'busybox sh'; do
	check "in $shell, a script sends a terminal no control characters" \
		cmp <(printf 'a?b?\303\201\302\251\r\nno?newline') <(script -qec "$shell show.sh" /dev/null < /dev/null)
done
run --emit-sh -c true -n 'BEGIN { }'
expect_error 'a script takes its own command' 'cannot go with --emit-sh' 2
done_testing
