#!/usr/bin/env bash
# What is left when a run and its watcher both die goes with the next run or with `clean`.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

needs 'dead runs' ns_last_pid 'lists of children' 'pid namespaces'

# Hist variables that pass from one event to another, which must go in the right order.
TIMED='syscall::lseek:entry /arg0 == 777/ { self->t = timestamp; }
	syscall::lseek:return /self->t/ { @ = max(timestamp - self->t); self->t = 0; }'

# A process that is no tracer, with a given id.
sleep_as() {
	echo $(($1 - 1)) > /proc/sys/kernel/ns_last_pid
	sleep 1000 &
	[ $! = "$1" ] || ! kill $!
}

original=$(tracefs_state)
script=''
if has 'triggers that are left, and a script of --emit-sh' 'hist triggers'; then
	"$DTRACEFS" --emit-sh -qn "BEGIN { printf(\"ready\\n\"); } $MARK { @ = count(); }" > script.sh 2> stderr
	through unshare -pf --mount-proc sh script.sh true
	expect_error 'a script, which is known by its id, refuses a pid namespace' 'pid namespace'
	sh script.sh > script.out &
	script=$!
	while_running $script has_text script.out ready
fi
start "$TIMED" ${script:+-x pushdown=require} || bail_out 'the run did not start'
dead=$tracer
"$DTRACEFS" -qn "BEGIN { printf(\"ready\\n\"); } $COUNT" > alive.out &
alive=$!
while_running $alive has_text alive.out ready
mkdir $TRACEFS/instances/dtracefs_{"0${dead}_x","$dead",mine_x}
echo "p:other/dtracefs_${dead}_1 vfs_read" >> $TRACEFS/$PROBE_FILE
watcher=$(last_child "$dead")
kill -KILL "$watcher"
eventually grep -q '^State:.Z' "/proc/$watcher/status"
stop KILL
eventually sleep_as "$dead"
sleeper=$!

run doctor
check 'doctor finds the one dead run, though its id is in use again' grep -q "left state in tracefs (1)" stdout

instance=$TRACEFS/instances/dtracefs_${dead}_events
[ -z "$script" ] || check 'it has left triggers' grep -q '^hist:' "$instance"/events/*dtracefs_"$dead"/*/trigger
run clean 3< "$instance/tracing_on"
expect_error 'what is in use is named' "cannot remove instances/dtracefs_${dead}_events .*busy"
check 'and is switched off' test -z "$(cat "$instance/set_event")"
run clean
expect_output 'clean removes it afterwards' "Removed what process $dead left."
run clean
expect_output 'and then has nothing to do' 'No dead run has left anything.'

"$TASKS" marks 30
kill -TERM $alive ${script:+"$script"} $sleeper
wait
check 'a live run was left alone' test "$(squeeze < alive.out)" = $'ready\n30'
[ -z "$script" ] || check 'so was a script of --emit-sh' test "$(squeeze < script.out)" = $'ready\n30'
check 'so were instances with similar names' rmdir $TRACEFS/instances/dtracefs_{"0${dead}_x","$dead",mine_x}
check "and another tool's probe" grep -q "^p:other/dtracefs_${dead}_1 " $TRACEFS/$PROBE_FILE
echo "-:other/dtracefs_${dead}_1" >> $TRACEFS/$PROBE_FILE
check 'nothing else is left' tracefs_is "$original"

through sh -c 'for id in $$ 1; do
		mkdir "$0/instances/dtracefs_${id}_events"
		echo "p:dtracefs_$id/dtracefs_${id}_1 vfs_read" >> "$0/kprobe_events"
		echo 1 > "$0/instances/dtracefs_${id}_events/events/dtracefs_$id/enable"
	done
	exec "$@"' $TRACEFS "$DTRACEFS" -qn "$COUNT" -c "$TASKS marks 30"
expect_output 'a run works where a dead one had its id' 30
check "and removes that one's state, and another's" tracefs_is "$original"

done_testing
