#!/usr/bin/env bash
# A flood into a tiny buffer, while nothing reads the output.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/../live/safety.bash"

# Even one buffer of events overfills the pipe. Descriptor 3 is its reading end.
start_unread() {
	rm -f pipe
	mkfifo pipe
	"$DTRACEFS" -b 16k -qn "BEGIN { printf(\"ready\\n\"); } $MARK { printf(\"%1000d\\n\", arg1); }" > pipe 2> stderr &
	tracer=$!
	exec 3< pipe
	read -r -u 3 _ || bail_out 'the run did not start'
}

resident_kb() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$tracer/status"
}

start_unread
before=$(resident_kb)
"$TASKS" marks 50000
check 'memory does not grow by the 50 MB that are not read' test $(($(resident_kb) - before)) -lt 5000
grep -c '[0-9]' <&3 > seen &
await stderr drops
stop INT
wait
check 'once it is read, seen plus dropped is what was sent' drops_add_up "$(cat seen)" 50000

start_unread
"$TASKS" marks 1000
stop INT
expect_error 'Ctrl-C ends a run that is never read, and says what is lost' 'reader .* has taken nothing'
check 'and leaves nothing' tracefs_is_clean

start "$MARK"' { ran++; system("kill %d; sleep 0.1", $pid); } END { printf("%d\n", ran); }' -w
kill -STOP "$tracer"
"$TASKS" marks 5000
stop CONT
dropped=$(awk '/ drops .*second interrupt/ { sum += $2 } END { print sum + 0 }' stderr)
check 'a second interrupt cuts slow clauses short' test "$dropped" -gt 4000
expect_output 'and those that ran plus the drops are what was sent' $((5000 - dropped))

done_testing
