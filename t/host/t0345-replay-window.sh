#!/usr/bin/env bash
# --from and --to.
. "$(dirname "$0")/../lib.sh"

SWITCHES=$TESTS/captures/switches.txt
SAMPLE=$TESTS/../examples/sample.dat
TIMES='BEGIN, END, sdt:::, tick-500us { printf("%s %d\n", probename, timestamp % 1000000000 / 1000); }'

run --replay "$SWITCHES" --from 520.00054 --to 520.0013 -qn "$TIMES"
expect_output 'from is inside and to is outside, and ticks count from the first' 'BEGIN 540
	sched_switch 540
	sched_wakeup 1000
	tick-500us 1040
	END 1300'
run --replay "$SWITCHES" --from 1 --to 999 -qn 'BEGIN, END { trace(timestamp); printf("\n"); }'
expect_output 'a wider window is the whole file' $'520000100000\n520003000000'
run --replay "$SWITCHES" --from 520.003 -qn 'sdt::: { @ = count(); }'
expect_output 'the last event can be in it alone' 1
run --replay "$SWITCHES" --from 520.003000001 -qn "$TIMES"
expect_error 'a window after the file is refused' 'ends at 520.003000000$'
run --replay "$SWITCHES" --to 520.0001 -qn "$TIMES"
expect_error 'and so is one before it' 'begins at 520.000100000$'
for words in '--from 1e3' '--to -1' '--from 1.0000000001' '--from 99999999999' '--from .'; do
	read -ra words <<< "$words"
	run --replay "$SWITCHES" "${words[@]}" -n BEGIN
	expect_error "${words[*]} is no time" "own seconds" 2
done
run --replay "$SWITCHES" --to 5 --from 5 -n BEGIN
expect_error 'a window cannot be empty' 'must be later' 2
run --from 5 -n BEGIN
expect_error 'a live run has none' 'only with --replay' 2

# agrees_with_predicate NAME FILE PROBE KEYS: a window on the middle firings is as a predicate on them.
agrees_with_predicate() {
	local times from to
	run --replay "$2" -qn "$3 { printf(\"%d\n\", timestamp); }"
	mapfile -t times < stdout
	from=${times[${#times[@]} / 3]} to=${times[${#times[@]} * 5 / 6]}
	run --replay "$2" -qn "$3 /timestamp >= $from && timestamp < $to/ { @[$4] = count(); }"
	cp stdout expected
	run --replay "$2" --from "${from::-9}.${from: -9}" --to "${to::-9}.${to: -9}" -qn "$3 { @[$4] = count(); }"
	check "$1" test "$status" = 0 -a -n "$(squeeze < stdout)" -a "$(< stdout)" = "$(< expected)"
}

agrees_with_predicate 'names and processes are right at its start' "$SAMPLE" syscall:::entry 'execname, pid, probefunc'
for version in 1 2; do
	agrees_with_predicate "so is what a recording of version $version has saved" \
		"$TESTS/recordings/version-$version/files.dat" syscall:::entry 'execname, pid, probefunc'
done

cat > lossy.txt << 'END'
a-1 [000] ..... 5.000100: tock: n=1
CPU:0 [LOST 7 EVENTS]
a-1 [000] ..... 5.000200: tock: n=2
a-1 [000] ..... 5.000300: tock: n=3
a-1 [000] ..... 5.000400: tock: n=4
CPU:0 [LOST 9 EVENTS]
a-1 [000] ..... 5.000500: tock: n=5
END
COUNT='sdt:::tock { @ = sum(++seen[0]); }'
run --replay lossy.txt --from 5.00025 --to 5.0004 -qn "$COUNT"
expect_output 'losses outside the window cost nothing' 1
check 'and are not reported' test ! -s stderr
run --replay lossy.txt --from 5.00015 --to 5.0004 -qn 'sdt:::tock { @ = count(); }'
expect_output 'one that reaches into it marks the totals' $'2\n# @ is incomplete: firings were lost'
expect_message 'and is reported' '^dtracefs: 7 drops on CPU 0'
run --replay lossy.txt --from 5.00025 --to 5.00045 -qn "$COUNT"
expect_message 'at either end' '^dtracefs: 9 drops on CPU 0'
run --replay lossy.txt --from 5.00025 --to 5.0004 -x lookback \
	-qn 'sdt:::tock { last[0] = args->n; @ = count(); printf("%d\n", args->n); } BEGIN { printf("was %d\n", last[0]); }'
expect_output 'lookback keeps the variables from before it, and nothing else' $'was 2\n3\n1'
done_testing
