#!/usr/bin/env bash
# Bounded recordings and streams, of programs that need no kernel. t/live/t0925 has firings.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib.sh"

# await COMMAND...: gives up once the last job has ended, or after a minute.
await() {
	local deadline=$((SECONDS + 60))
	until "$@" || ! kill -0 $! 2> /dev/null || ((SECONDS > deadline)); do sleep 0.05; done
}

has_lines() {
	[ "$(wc -l < "$1")" -ge "$2" ]
}

size_is_within() {
	local size
	size=$(wc -c < "$1")
	echo "$size bytes"
	((size >= $2 && size <= $3))
}

# The replay has the run's first line, and then its last ones, but not all.
has_newest_lines() {
	local count
	count=$(($(wc -l < stdout) - 1))
	((count > 5 && count < $(wc -l < live.out) - 1)) &&
		diff <(head -n 1 live.out; tail -n $count live.out) stdout
}

# Each tick saves the working folder, which is hard to pack, and each flush is a block.
folder=$(awk 'BEGIN { srand(1); for (i = 0; i < 200; i++) printf "%c", 97 + rand() * 26 }')
mkdir "$folder" && cd "$folder" || exit
: > stdout 2> stderr
ticks='BEGIN { start = timestamp; printf("%d %s\n", start, execname); }
	tick-1ms { printf("%d %d\n", timestamp - start, strlen(cwd)); }'

# record_until LINES FILE SIGNAL FLAG...
record_until() {
	: > live.out
	"$DTRACEFS" --record "$2" -qn "$ticks" "${@:4}" > live.out &
	await has_lines live.out "$1"
	{ kill "-$3" $! && wait $!; } 2> /dev/null
}

record_until 1500 ring.dat TERM -x recordsize=12k
check 'recordsize bounds the file' size_is_within ring.dat 6000 12288
run --replay ring.dat -qn "$ticks"
check 'which has BEGIN and the newest firings' has_newest_lines
expect_message 'and says what it lacks' 'had no room for [0-9.]+ s of the run'
check 'trace-cmd opens it' trace-cmd report -i ring.dat

run --replay ring.dat -qn 'BEGIN { own = 7; last = 1; } tick-1ms { @ = count(); }
	tick-1ms /!first++/ { printf("%d\n", own); } tick-1ms /first == 1/ { printf("%d\n", last); }
	tick-1ms { last = timestamp; } END { printa("%@d\n", @); }'
check 'a variable that only BEGIN sets is kept' grep -qx 7 stdout
check 'one that the missing part could have set is unknown' test "$(grep -cx 1 stdout)" = 0
expect_message 'and the statement that reads it is counted' '1 skipped statement'
check 'totals are marked' grep -q incomplete stdout stderr

run --replay ring.dat -qn 'BEGIN { start = timestamp; }
	tick-300us { printf("%d %d\n", timestamp - start > 300000, (timestamp - start) % 300000); exit(0); }'
expect_output "another script's ticks are left out of that part, and keep their phase" '1 0'

record_until 1500 killed.dat KILL -x recordsize=12k
check 'the file is bounded all along' size_is_within killed.dat 6000 12288
run --replay killed.dat -qn "$ticks"
check 'and a killed run leaves the last that it printed' grep -qxF "$(tail -n 2 live.out | head -n 1)" stdout
expect_error 'in an unfinished file' 'is unfinished'

ending='tick-1500ms { exit(0); }'
run --record policy.dat -x bufpolicy=ring -b 12k -qn "$ticks" -n "$ending"
mv stdout live.out
check 'bufpolicy=ring bounds the file by the buffer size' size_is_within policy.dat 6000 12288
run --replay policy.dat -qn "$ticks" -n "$ending"
check 'and it ends as the run did' diff <(tail -n 5 live.out) <(tail -n 5 stdout)

short='BEGIN { printf("%d %s %d\n", timestamp, execname, rand()); } tick-10ms { @[timestamp] = count(); }
	tick-50ms { exit(3); } END { printf("%d\n", timestamp); }'
run --record roomy.dat -x recordsize=1m -n "$short"
cat stdout stderr > live.out
run --replay roomy.dat -n "$short"
check 'a ring that never fills loses nothing' cmp live.out <(cat stdout stderr)
run --record small.dat -x recordsize=1k -n "$short"
expect_error 'a size that cannot hold a chunk is refused' 'recordsize is too small.* at least [0-9]+k'

"$DTRACEFS" --record - -n "$short" -o piped.out 2> live.err | tee short.stream |
	"$DTRACEFS" --replay - -n "$short" > stdout 2> stderr
check 'both ends of a pipe exit alike' test "${PIPESTATUS[*]}" = '3 0 3'
check 'and print the same' cmp <(cat piped.out live.err) <(cat stdout stderr)
run --replay short.stream -n "$short"
check 'a stream replays from a file too' cmp piped.out stdout
run --replay - -n "$short" < <(dd if=short.stream bs=1 status=none)
check 'and a byte at a time' cmp piped.out stdout
run --replay short.stream --replay roomy.dat -n BEGIN
expect_error 'but not among other files' 'only be replayed alone'
check 'its header is the same on every machine' \
	cmp <(head -c 25 short.stream) <(printf '\211dtracefs\r\n\032\n\2\0\0\0\365\327\0\0\0\0\0\0')

noisy='BEGIN { printf("printed\n"); system("echo system"); }'
for name in - /dev/stdout; do
	"$DTRACEFS" --record $name -wqn "$noisy" -c 'echo command' 2> live.err | cat > noisy.stream
	run --replay noisy.stream -wqn "$noisy"
	expect_output "nothing else gets into --record $name" 'printed
system'
done
check 'commands print to standard error instead' test "$(sort live.err | xargs)" = 'command system'

"$DTRACEFS" --record - -n BEGIN 2>&1 | cat > stderr
check 'standard error may not share the pipe' grep -q 'would be mixed into the recording' stderr
run --record - --top -n BEGIN
expect_error 'nor may --top' 'give --top to the replay' 2
run --replay - -n BEGIN < <(sed 's/$/\r/' short.stream)
expect_error 'a stream that went through a terminal is explained' 'line ends have been changed'

mkfifo pipe
: > stdout
"$DTRACEFS" --record pipe -qn "$ticks" > live.out &
recorder=$!
disown
"$DTRACEFS" --replay - -qn "$ticks" -n 'tick-1ms { @ = count(); } END { printa("total %@d\n", @); }' \
	< pipe > stdout 2> stderr &
await has_lines stdout 20
check 'a replay prints while the run goes on' kill -KILL $recorder
{ wait $!; } 2> /dev/null
status=$?
expect_error 'a cut stream says so' 'standard input was cut short after [0-9.]+ s'
check 'and keeps what came' cmp <(head -n 20 live.out) <(head -n 20 stdout)
check 'with its totals' grep -qx "total $(($(grep -c '^[0-9]' stdout) - 1))" stdout

every_cut_is_told() {
	local length size
	size=$(wc -c < short.stream)
	for ((length = 9; length < size; length += length < size - 200 ? 61 : 23)); do
		run --replay - -n "$short" < <(head -c $length short.stream)
		failed_with 1 'cut short' || { echo "cut at $length" && return 1; }
	done
}
check 'a cut anywhere is an error' every_cut_is_told

cp short.stream damaged.stream
printf 'spoilt' | dd of=damaged.stream bs=1 seek=$(($(wc -c < short.stream) - 34)) conv=notrunc status=none
run --replay - -n "$short" < <(cat damaged.stream)
expect_error 'so is a damaged block' 'damaged: cannot read the block at byte'

# The reader takes nothing until the run has made several times what the pipe and the queue hold.
: > live.out
"$DTRACEFS" --record pipe -b 64k -qn "$ticks" > live.out &
exec {reader}< pipe
await has_lines live.out 3000
check 'a stalled pipe does not hold the run up' kill -TERM $!
cat <&$reader > slow.stream
exec {reader}<&-
check 'which ends well once the pipe has taken the rest' wait $!
check 'only the newest chunks were queued' size_is_within slow.stream 100000 150000
run --replay slow.stream -qn "$ticks"
expect_message 'the replay says what it lacks' 'had no room for'
check 'and prints no false line' test -z "$(grep -vxFf live.out stdout)"
check 'up to the last' diff <(tail -n 5 live.out) <(tail -n 5 stdout)

"$DTRACEFS" --record - -x recordsize=12k -qn "$ticks" -n "$ending" -o held.out | cat > held.stream
mv held.out live.out
check 'recordsize bounds a stream too' size_is_within held.stream 6000 12288
run --replay held.stream -qn "$ticks" -n "$ending"
check 'which has the newest firings' has_newest_lines

"$DTRACEFS" --record - -qn "$ticks" 2> live.err | "$DTRACEFS" --replay - -qn 'tick-20ms { exit(0); }'
check 'the run ends when its reader does' test "${PIPESTATUS[*]}" = '1 0'
check 'and says why' grep -q 'cannot write the recording to standard output: Broken pipe' live.err

: > stdout
"$DTRACEFS" --record pipe -qn "$ticks" -n 'END { printf("%d\n", timestamp); }' > live.out 2> live.err &
recorder=$!
"$DTRACEFS" --replay pipe -qn "$ticks" -n 'END { printf("%d\n", timestamp); }' > stdout &
await has_lines stdout 2
kill -TERM $!
check 'an interrupted replay ends well' wait $!
kill -TERM $recorder 2> /dev/null
wait $recorder

done_testing
