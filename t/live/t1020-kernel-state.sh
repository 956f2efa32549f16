#!/usr/bin/env bash
# However a run ends, tracefs is as it was found.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

for signal in INT TERM; do
	start "$BUSY END { printf(\"end\n\"); }"
	check "the run has state of its own before SIG$signal" test -n "$(ls $TRACEFS/instances)"
	stop $signal
	expect_output "SIG$signal runs END" end
	check "SIG$signal leaves nothing" tracefs_is_clean
done

# Its hist is on a synthetic event, which some kernels never free if the instance is removed first.
DISTRIBUTION='syscall::write:entry { @ = quantize(arg2); }'
run -qn "$DISTRIBUTION" -c /bin/true
expect_output 'a distribution ends well' ''
check 'and leaves nothing' tracefs_is_clean
start "$DISTRIBUTION"
stop KILL
check 'nor does it after SIGKILL' eventually tracefs_is_clean

cp "$BUILD/workloads/shop" .
if has 'a semaphore after SIGKILL' 'USDT semaphores'; then
	start "$BUSY shop*:::order-placed { }" --library shop
	check 'a USDT semaphore is raised' grep -q 'enabled 1' <(./shop 2>&1)
	stop KILL
	check 'nothing is left soon after SIGKILL' eventually tracefs_is_clean
	check 'and the semaphore is down' grep -q 'enabled 0' <(./shop 2>&1)
fi

: > stdout
BUSY=$BUSY DTRACEFS=$DTRACEFS script -qfc 'exec "$DTRACEFS" -n "$BUSY"' /dev/null > stdout &
while_running $! has_text stdout matched
check 'a run on a terminal has state' test -n "$(ls $TRACEFS/instances)"
kill -KILL $!
wait $! 2> /dev/null
check 'nothing is left soon after the terminal closes' eventually tracefs_is_clean

"$DTRACEFS" -qn 'syscall::lseek:entry { } tick-10ms { printf("tick\n"); }' 2> stderr | head -n 1 > stdout
status=${PIPESTATUS[0]}
expect_error 'a closed pipe ends the run' 'Broken pipe'
check 'and leaves nothing' tracefs_is_clean

run -b 16g -n "$BUSY"
expect_error 'buffers that cannot fit are refused' 'would take .* MiB, and the machine has'
check 'and leaves nothing' tracefs_is_clean

echo 0 > $TRACEFS/tracing_on
echo 'p:other/tool vfs_read' >> $TRACEFS/$PROBE_FILE
start "$COUNT"
"$DTRACEFS" -qn "$COUNT" -c "$TASKS marks 300" > second
stop INT
expect_output 'a run counts with the top-level switch off' 300
check 'and so does a second run beside it' grep -qx 300 second
check 'the switch is as it was' grep -qx 0 $TRACEFS/tracing_on
check "another tool's probe is as it was" test "$(cat $TRACEFS/$PROBE_FILE)" = 'p:other/tool vfs_read'
echo '-:other/tool' >> $TRACEFS/$PROBE_FILE
echo 1 > $TRACEFS/tracing_on

# refused NAME PATTERN WRAPPER...: under the wrapper, tracing fails with one line.
refused() {
	status=0
	"${@:3}" ./dtracefs -n 'syscall::read:entry' > stdout 2> stderr || status=$?
	expect_error "$1" "$2"
	check 'in one line' test "$(wc -l < stderr)" = 1
}

cp "$DTRACEFS" dtracefs
chmod a+rx .
refused 'without root it says so' 'needs root.*sudo' setpriv --reuid 65534 --regid 65534 --clear-groups
refused 'without tracefs it says how to mount it' 'mount -t tracefs' \
	unshare -m sh -c 'umount -l /sys/kernel/tracing /sys/kernel/debug; exec "$@"' sh
if has 'in a pid namespace it refuses' 'pid namespaces'; then
	refused 'in a pid namespace it refuses' 'pid namespace' unshare -pf --mount-proc
fi

done_testing
