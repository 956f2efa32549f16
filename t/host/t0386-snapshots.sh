#!/usr/bin/env bash
# Snapshots, of programs that need no kernel; and the command line of `incident`.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib.sh"

# await COMMAND...: gives up once the recorder has ended.
await() {
	until "$@" || ! kill -0 "$recorder" 2> /dev/null; do sleep 0.05; done
}

files_are() {
	diff <(printf '%s\n' "${@:2}") <(ls "$1".*)
}

ticks='tick-1ms { printf("%d\n", timestamp); } tick-1ms /++n == 20/ { snapshot(); }
	tick-1ms /n == 50/ { exit(0); } END { printf("%d ticks\n", n); }'
echo mine > a.dat.1
ln -s target a.dat.2
run --record a.dat -qn "$ticks"
mv stdout live.out
expect_message 'snapshot() takes the first name that is free' 'saved a snapshot in a.dat.3, up to [0-9.]+ s$'
check 'and touches neither a file nor a link' test "$(< a.dat.1)" = mine -a ! -e target
check 'only its owner can read it' test "$(stat -c %a a.dat.3)" = 600
run --replay a.dat.3 -qn "$ticks"
expect_output 'it ends with the firing that asked for it' "$(head -n 20 live.out; echo 20 ticks)"
check 'and is a finished file' test ! -s stderr
check 'which trace-cmd opens' trace-cmd report -i a.dat.3
run --replay a.dat -qn "$ticks"
expect_exactly 'the recording goes on whole' < live.out
check 'and its replay saves nothing' files_are a.dat a.dat.{1,2,3}

# Each flush is a block, so the ring soon goes round.
ticks='tick-1ms { printf("%d\n", timestamp); }'
: > live.out
"$DTRACEFS" --record ring.dat -x recordsize=12k -qn "$ticks" > live.out 2> live.err &
recorder=$!
for number in 1 2; do
	await awk -v lines=$((number * 700)) 'END { exit NR < lines }' live.out
	seen=$(tail -n 2 live.out | head -n 1)
	kill -USR1 $recorder
	await grep -q "ring.dat.$number," live.err
	run --replay ring.dat.$number -qn "$ticks"
	expect_message "SIGUSR1 saves a ring that has gone round ($number)" 'had no room'
	check 'with all that came before the signal' grep -qx "$seen" stdout
	check 'and no hole' diff <(grep . stdout) <(sed -n "/^$(head -n 1 stdout)$/,/^$(grep . stdout | tail -n 1)$/p" live.out)
	check 'within its size' test "$(wc -c < ring.dat.$number)" -le 12288
done
kill $recorder && wait $recorder
check 'the run goes on to its end' test $? = 0

run --record flood.dat -x snapshots=2 -qn 'tick-1ms { snapshot(); } tick-1ms /++n == 3000/ { exit(0); }'
check 'a flood of calls saves only so many' files_are flood.dat flood.dat.{1,2}
expect_message 'and says so' 'saves no more: its limit is 2'
check 'each call is accounted for' diff <(echo 3000) <(awk '/saved a snapshot/ { sum += / calls / ? $(NF - 3) : 1 }
	/saved nothing/ { sum += $2 } END { print sum }' stderr)

run --record end.dat -qn 'BEGIN { exit(0); } END { printf("%d\n", timestamp); snapshot(); }'
mv stdout live.out
run --replay end.dat.1 -qn 'BEGIN { exit(0); } END { printf("%d\n", timestamp); snapshot(); }'
expect_exactly 'one in END is saved too' < live.out

long=$(printf '%254s' '' | tr ' ' x)
run --record "$long" -qn 'BEGIN { snapshot(); } tick-10ms { printf("on\n"); exit(0); }'
expect_message 'a snapshot that cannot be saved is reported' 'cannot save a snapshot in x+\.1: File name too long'
expect_output 'and the run goes on' on

run -qn 'BEGIN { snapshot(); exit(0); }'
expect_error 'snapshot() needs a recording' '1:9: .*add --record FILE'
run --record - -qn 'BEGIN { snapshot(); exit(0); }'
expect_error 'in a file' 'only a recording in a file has snapshots'
: > live.out
"$DTRACEFS" --record /dev/null -qn 'BEGIN { printf("on\n"); }' > live.out 2> stderr &
recorder=$!
await test -s live.out
kill -USR1 $recorder
await test -s stderr
kill $recorder && wait $recorder
status=$?
expect_message 'and SIGUSR1 says so, and ends nothing' 'only a recording in a file has snapshots'

run incident --help
check 'the help of incident fits a screen' fits_one_screen stdout
run incident
expect_error 'it needs a file' 'incident needs --record FILE' 2
run incident --record i.dat --duration soon
expect_error 'a duration is a number' "--duration is a whole number .* not 'soon'" 2
run incident --record i.dat --duration
expect_error 'which must be given' 'a value must follow --duration' 2
run incident --record i.dat opensnop
expect_error 'a tool must exist' 'did you mean opensnoop'
run incident --record i.dat funccount
expect_error 'and need no operand' 'funccount needs its PATTERN'
done_testing
