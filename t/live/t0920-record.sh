#!/usr/bin/env bash
# --record under strain. The providers' tests record too, and t/host/ asks other questions.
# shellcheck disable=SC2016
. "$(dirname "$0")/live.bash"

WRITES=(dd if=/dev/zero of=/dev/null bs=77 status=none)

program='syscall::write:entry /arg2 == 77/ { n++; } END { printf("%d\n", n); }'
start "$program" -b 8k --record drops.dat
kill -STOP "$tracer"
"${WRITES[@]}" count=5000
kill -CONT "$tracer"
stop TERM
dropped=$(awk '$3 ~ /^drops?$/ { total += $2 } END { print total + 0 }' stderr)
check 'a stopped tracer drops records' test "$dropped" -gt 0
if has 'trace-cmd finds a record for each firing' 'events for single calls'; then
	check 'trace-cmd finds a record for each firing' \
		test "$(trace-cmd report -R drops.dat | grep -cE 'sys_enter_write:.* count=(77|0x0*4d)\b')" = "$(cat stdout)"
fi
sed -i '1i ready' stdout
keep_replay drops.dat stdout stderr "$status" -qn 'BEGIN { printf("ready\n"); }' -n "$program"

start 'syscall::write:entry /arg2 == 77/ { printf("%s %d\n", execname, ++n); }' --record killed.dat
"${WRITES[@]}" count=300
await stdout 'dd 300'
stop KILL
run --replay killed.dat -qn 'syscall::write:entry /arg2 == 77/ { @[execname] = count(); }'
expect_error 'a killed run leaves an unfinished file' 'killed.dat is unfinished'
check 'which has all that was printed' grep -qE 'dd +300$' stdout
eventually tracefs_is_clean

mkdir small
mount -t tmpfs -o size=64k none small
run --record small/full.dat -qn 'syscall::write:entry /pid == $target/ { @ = count(); }' \
	-c "${WRITES[*]}"
expect_error 'a full disk ends the run' 'cannot write to small/full.dat: No space left'
check 'and leaves the kernel clean' tracefs_is_clean
run --replay small/full.dat -qn 'BEGIN { printf("%d\n", $target > 0); }'
check 'what was written replays' grep -qx 1 stdout
umount small

done_testing
