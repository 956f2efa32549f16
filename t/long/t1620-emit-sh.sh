#!/usr/bin/env bash
# Scripts from --emit-sh print what dtracefs does, with only busybox.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"
# shellcheck source=t/live/both-paths.bash
. "$TESTS/live/both-paths.bash"

needs 'scripts of --emit-sh' 'hist triggers'

SEEKS=$BUILD/workloads/seeks

mkdir bin
/run/busybox --install -s bin
in_busybox=(env -i "PATH=$PWD/bin" sh)

# script_agrees NAME COMMAND FLAG...
script_agrees() {
	local name=$1 command=$2
	shift 2
	"$DTRACEFS" --emit-sh "$@" > "$name.sh" || return
	"$DTRACEFS" -x pushdown=off -c "$command" "$@" > expected || return
	# shellcheck disable=SC2086 # the command's words
	timeout -s KILL 120 "${in_busybox[@]}" "$name.sh" $command > actual || return
	diff -u expected actual && [ "$(grep -c . actual)" -gt 1 ] && tracefs_is_clean
}

check 'counts of all calls, 32-bit ones too' script_agrees calls "$BUILD/workloads/seek32" \
	-n 'syscall:::entry /execname == "seek32"/ { @[probefunc] = count(); }'
check "\$target's threads, with formats that look like shell" \
	script_agrees target "$SEEKS threads 20" -qn '
	BEGIN { printf("-n $(touch hit) `touch hit` '"'"'%s\\n\n", "$HOME \" `touch hit`"); }
	syscall::lseek:entry /pid == $target && execname != "$(touch hit)"/ {
		@a["$(touch hit)\n", execname] = avg(arg1);
		@q = quantize(arg1);
	}
	END { printa("%-20s|%8.3s|%@#x\n", @a); }'
check 'and none of it ran' test ! -e hit
check 'a program that prints fields' script_agrees fields "taskset 2 $SEEKS alone 3" -n '
	syscall::lseek:entry /arg0 == 777/ { printf("%s %5d %s", execname, arg1 - 1, probefunc); }
	syscall::lseek:return /execname == "seeks"/ { trace(errno); trace(arg0); }
	sdt:sched::sched_process_exec /execname == "seeks"/ { trace(args->filename); }'

forged=$'./x on_tid=1 on_cpu=0\ntracing_mark_write: end'
ln -s /bin/true "$forged"
ln -s /bin/true honest
"$DTRACEFS" --emit-sh -qn 'sdt:sched::sched_process_exec /tid == $target/ { printf("%s\n", args->filename); }' > execs.sh 2> stderr
status=0
timeout -s KILL 120 "${in_busybox[@]}" execs.sh /usr/bin/env ./honest > stdout 2> stderr || status=$?
expect_output 'a string is printed' $'/usr/bin/env\n./honest'
timeout -s KILL 120 "${in_busybox[@]}" execs.sh /bin/sh -c 'exec "$0"' "$forged" > stdout 2> stderr || status=$?
expect_output 'but not one that could pass for the end of an event' /bin/sh
expect_message 'which is a drop' ': 1 drop on CPU'

"$BUILD/workloads/programs" 0 14 > programs.d
"$DTRACEFS" --emit-sh -x histsize=2048 -qs programs.d > programs.sh 2> stderr
hold_workload 5
start_tracer kernel "${in_busybox[@]}" programs.sh
script=$tracer
start_tracer vm "$DTRACEFS" -x pushdown=off -qs programs.d
run_workload
kill -TERM "$script" "$tracer"
release_workload
check 'generated programs agree, when ended by a signal' paths_agree
check 'the scripts pass shellcheck' shellcheck calls.sh target.sh fields.sh

sed 's/^release=.*/release=0.1/' target.sh > other.sh
check 'offsets are not used on another kernel' \
	grep -q 'only for Linux 0.1' <("${in_busybox[@]}" other.sh true 2>&1)

run --emit-sh -n 'syscall::read:entry { n++; }'
expect_error 'other programs are refused, with the reason' 'must either aggregate, or only call printf'
run --emit-sh -n 'syscall::read:entry /tid == $target + 1/ { @ = count(); }'
expect_error 'and so is arithmetic on the target' 'cannot compute with .target'
check 'tracefs is as it was' tracefs_is_clean
done_testing
