#!/usr/bin/env bash
# CPUs that come and go, namespaces, and a user who is not root: a right answer, or a refusal.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

needs 'CPUs and containers' 'CPU hotplug' 'pid namespaces' 'lists of children'

ONLINE=/sys/devices/system/cpu/cpu1/online

echo 0 > $ONLINE
run -qn "$MARK { @kernel[cpu] = count(); } $MARK { n[cpu]++; } END { printf(\"%d %d\\n\", n[0], n[1]); }" \
	-c "sh -c '$TASKS marks 3; echo 1 > $ONLINE; taskset 2 $TASKS marks 5
		echo 0 > $ONLINE; echo 1 > $ONLINE; taskset 2 $TASKS marks 7; echo 0 > $ONLINE'"
expect_output 'events are counted on a CPU that comes and goes' $'3 12\n0 3\n1 12'

# has_gaps COUNT
has_gaps() {
	test "$(grep -c 'unknown number of drops on CPU 1, between its coming online' stderr)" = "$1"
}
start 'cpc:::page-faults-user-1 /execname == "tasks"/ { @[cpu] = max(1); }'
for times in 1 2; do
	echo 0 > $ONLINE
	echo 1 > $ONLINE
	check "a CPU that comes online is a gap in perf events, time $times" while_running "$tracer" has_gaps $times
done
taskset 2 "$TASKS" marks 1
stop INT
check 'the run goes on' test "$status" = 0
check 'and follows that CPU' diff - <(squeeze < stdout) <<< $'1 1\n# @ is incomplete: firings were lost'

echo 0 > $ONLINE
start 'profile-97 { }'
kill -STOP "$tracer"
echo 1 > $ONLINE
echo 0 > $ONLINE
kill -CONT "$tracer"
stop INT
check 'one that has gone again before it is noticed is a gap too' has_gaps 1

# follow_process: traces a process that waits, and then works on CPU 1, which comes online.
follow_process() {
	"$BUILD/workloads/functions" wait &
	local process=$!
	eventually grep -qsx functions /proc/$process/comm
	start 'pid$target:a.out:tick:entry { @[cpu] = count(); }' -p $process
	echo 0 > $ONLINE
	echo 1 > $ONLINE
	while_running "$tracer" has_gaps "$1"
	taskset -ap 2 $process > /dev/null
	touch go
	wait $process "$tracer"
	rm go
}
follow_process 1
check "a process's probes are put on a CPU that was offline at the start" grep -Eq '^ *1 +200$' stdout
follow_process 0
check 'they stay on one that goes and comes back, with no gap' \
	diff - <(cat stdout stderr | squeeze) <<< $'ready\n1 200'

# In its own namespaces it is process 1, and its path is another file than it is here.
mkdir private
cp "$TASKS" private/program
unshare -mpf --mount-proc sh -c 'mount -t tmpfs tmpfs private; cp "$0" private/program; exec private/program wait' \
	"$BUILD/workloads/functions" &
outer=$!
is_running() {
	inner=$(last_child $outer) && grep -qsx program "/proc/$inner/comm"
}
eventually is_running
through nsenter -t "$inner" -m "$DTRACEFS" -n 'syscall::read:entry { trace(execname); }'
expect_error "a container's /proc is refused" '/proc shows the processes of another pid namespace'
start 'pid$target:a.out:tick:entry { @[pid, execname, probefunc] = count(); }' -p "$inner"
touch go
status=0
wait "$tracer" || status=$?
expect_output 'from the host, a process in a container has its outer id and its own files' \
	"ready"$'\n'"$inner program tick 200"
wait

through unshare -pf --mount-proc "$DTRACEFS" -qn 'profile-97 { @[tid] = count(); }' -c true
expect_error "inside one, a sample's thread is refused" 'not those of this pid namespace'
through unshare -pf "$DTRACEFS" -qn 'BEGIN { trace(execname); exit(0); }'
expect_error "and so is the host's /proc" '/proc shows the processes of another pid namespace'

cp "$DTRACEFS" "$TASKS" .
chmod a+rx .
as_user() {
	through setpriv --reuid 1234 --regid 99 --clear-groups "$@" ./dtracefs -qn "$COUNT" -c './tasks marks 30'
}
written=("$TRACEFS"/{instances,$PROBE_FILE,tracing_on})
mount -o remount,gid=99,mode=750 $TRACEFS
chmod g+w "${written[@]}"
as_user
expect_error 'the group of tracefs is told what it lacks' 'only the owner write to a new instance.*chown'
as_user --inh-caps +dac_override --ambient-caps +dac_override
expect_output 'it can trace with CAP_DAC_OVERRIDE' 30
chown 1234 $TRACEFS/instances
as_user
expect_output 'or once its user owns instances/' 30
chown 0 $TRACEFS/instances
chmod g-w "${written[@]}"
mount -o remount,gid=0,mode=700 $TRACEFS
check 'nothing is left' tracefs_is_clean

done_testing
