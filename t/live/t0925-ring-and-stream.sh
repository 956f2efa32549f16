#!/usr/bin/env bash
# Bounded recordings and streams of real firings. t/host/t0385 has the rest.
# shellcheck disable=SC2016
. "$(dirname "$0")/live.bash"

WRITES='dd if=/dev/zero of=/dev/null bs=77 status=none'

# adds_up SENT: the count on the first line, and the drops.
adds_up() {
	local total
	total=$(awk -v sum="$(head -n 1 stdout)" '$3 ~ /^drops?$/ { sum += $2 } END { print sum }' stderr)
	echo "$total with the drops"
	test "$total" = "$1"
}

has_only_newest_lines() {
	local count
	count=$(wc -l < stdout)
	((count > 100 && count < $(wc -l < live.out))) && diff <(tail -n "$count" live.out) stdout
}

pairs='syscall::write:entry /pid == $target/ { self->start = timestamp; }
	syscall::write:return /self->start/ { printf("%s %d %d\n", execname, timestamp, timestamp - self->start); self->start = 0; }'
run --record ring.dat -x recordsize=96k -qn "$pairs" -c "$WRITES count=10000"
mv stdout live.out
check 'a ring keeps within its size' test "$(wc -c < ring.dat)" -le 98304
run --replay ring.dat -qn "$pairs"
check 'and replays the end of the run, with no false pair' has_only_newest_lines
check 'trace-cmd shows the last record' grep -q 'dd-[0-9]* .*sys_exit' <(trace-cmd report ring.dat | tail)
run --replay ring.dat -qn 'syscall::write: { @ = count(); } END { printa("%@d\n", @); }'
check 'what it has and what it lacks add up' adds_up 20000

# The shell is named before the part that is kept, and its command within it.
cat > shell.sh <<END
printf renamed > /proc/self/comm
$WRITES count=10000
/bin/true
END
run --record names.dat -x recordsize=64k -qn 'syscall::write:entry, sdt:sched::sched_process_exit {}' \
	-c 'bash shell.sh'
run --replay names.dat -qn 'proc:::lwp-exit /pid == $target || execname == "true"/ { printf("%s\n", execname); }'
expect_output "the kernel's records have the threads as of the ring's start" 'true
renamed'

stacks='syscall::write:entry /pid == $target/ { @[stack(2), ustack(1)] = count(); }'
run --record stacks.dat -x recordsize=48k -x ustackbytes=64 -qn "$stacks" -c "$WRITES count=4000"
grep '`' stdout > live.out
run --replay stacks.dat -qn "$stacks"
expect_message 'a ring of stacks has lost its start' 'had no room'
check 'but not the names of its frames' diff live.out <(grep '`' stdout)

"$DTRACEFS" --record - -qn "$pairs" -o piped.out -c "$WRITES count=2000" |
	"$DTRACEFS" --replay - -qn "$pairs" > stdout 2> stderr
check 'a pipe gives what the run printed' cmp piped.out stdout
check 'which is every call' diff <(echo 2000) <(grep -c . stdout)

# Nothing is read until the run is over.
mkfifo pipe
count='syscall::write:entry /pid == $target/ { @ = count(); } END { printa("%@d\n", @); }'
: > live.out
"$DTRACEFS" --record pipe -b 64k -qn "$count" -c "$WRITES count=100000" > live.out 2> live.err &
exec {reader}< pipe
while_running $! test -s live.out
run --replay - -qn "$count" <&$reader
wait $!
expect_message 'a stalled pipe costs firings' 'drops \(the recording had no room'
check 'which are counted' adds_up 100000

done_testing
