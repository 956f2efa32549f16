#!/usr/bin/env bash
# CPUs that come and go, namespaces, and a user who is not root: a right answer, or a refusal.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

ONLINE=/sys/devices/system/cpu/cpu1/online

echo 0 > $ONLINE
run -qn "$MARK { @kernel[cpu] = count(); } $MARK { n[cpu]++; } END { printf(\"%d %d\\n\", n[0], n[1]); }" \
	-c "sh -c '$TASKS marks 3; echo 1 > $ONLINE; taskset 2 $TASKS marks 5
		echo 0 > $ONLINE; echo 1 > $ONLINE; taskset 2 $TASKS marks 7; echo 0 > $ONLINE'"
expect_output 'events are counted on a CPU that comes and goes' $'3 12\n0 3\n1 12'
echo 1 > $ONLINE
run -qn 'profile-97 { }' -c "sh -c 'echo 0 > $ONLINE; echo 1 > $ONLINE'"
expect_error 'perf events do not come back with it, which is an error' 'CPU 1 came online'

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
written=("$TRACEFS"/{instances,dynamic_events,tracing_on})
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
