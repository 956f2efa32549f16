#!/usr/bin/env bash
# One stream in time order, with each thread's identity as it was at the event.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

run -qn 'long last; uint64_t time;
	syscall::lseek:entry /arg0 == 777/ {
		wrong += arg1 != last + 1 || timestamp < time; last = arg1; time = timestamp; @on[cpu] = count();
	}
	syscall::sched_setaffinity:entry /last/ { self->cpu = cpu + 1; }
	syscall::sched_setaffinity:return /self->cpu/ { moved += self->cpu != cpu + 1; self->cpu = 0; }
	END { printf("%d %d %d\n", last, wrong, moved); }' -c "$TASKS migrate 400"
expect_output 'a thread that changes CPU stays in order' $'400 0 400\n0 200\n1 200'

start 'syscall::lseek:entry /arg0 == 777/ { @[execname, pid == tid] = count(); self->n++; @most = max(self->n); }
	END { printa("%S %d %@d\n", @); printa("%@d\n", @most); }'
"$TASKS" threads 500
"$TASKS" renames
stop INT
expect_output 'names are as of the event, and self-> is per thread' \
	$'one 1 1\na b:c 1 2\n[x]{y} 1 3\ntwo\\nlines 1 4\ntasks 0 2000\n500'

run -qn 'syscall::lseek:entry /pid == $target && arg0 == 777/ { @ = count(); }' -c "$TASKS threads 500"
expect_output 'pid is the thread group' 2000

run -qn 'syscall::lseek:entry /arg0 == 777/ {
		printf("%d %s %d %d %d\n", arg1, execname, pid == $target, tid == pid, self->seen++);
	}' -c "$TASKS exec-in-thread"
expect_output 'a thread that execs becomes the process' $'1 tasks 1 0 0\n2 exe 1 1 1'

run -qn 'syscall::lseek:entry /arg0 == 777/ { @ = count(); }
	syscall::lseek:entry /arg0 == 777 && arg1 >= 100/ { printf("stop\n"); exit(0); }' -c "$TASKS marks 100000"
expect_output 'nothing after exit() counts' $'stop\n100'

run -qn 'BEGIN { begin = timestamp; }
	tick-10ms { ticks++; wrong += timestamp != begin + ticks * 10000000; }
	syscall::lseek:entry /arg0 == 777/ { wrong += (timestamp - begin) / 10000000 != ticks; }
	END { printf("%d %d\n", wrong, ticks > 0); }' -c "$TASKS threads 5000"
expect_output 'ticks fall between the right events' '0 1'

start 'syscall::lseek:entry /arg0 == 777/ { printf("mark %d\n", arg1); }'
"$TASKS" mark 42
check 'a lone event is printed while the run goes on' await stdout 'mark 42'
stop INT

sleep 1000 &
sleeper=$!
start 'syscall::lseek:entry /0/ { } END { printf("%d\n", $target); }' -p $sleeper
kill $sleeper
status=0
wait "$tracer" || status=$?
expect_output '-p traces until that process exits' "ready"$'\n'"$sleeper"

# A stopped reader makes the flood overrun the buffer however fast the machine is.
start 'syscall::lseek:entry /arg0 == 777/ { seen++; } END { printf("%d\n", seen); }' -b 16k
kill -STOP "$tracer"
"$TASKS" marks 50000
kill -CONT "$tracer"
stop INT
check 'a flood overruns the buffer' test "$(cat stdout)" -lt 10000
check 'seen plus dropped is what was sent' drops_add_up "$(cat stdout)" 50000

start 'syscall::lseek:entry /arg0 == 777/ { printf("%d %s\n", arg1, execname); }' -b 16k
kill -STOP "$tracer"
"$TASKS" rename-often 60000
kill -CONT "$tracer"
await stderr 'drops on CPU'
"$TASKS" mark 2
stop INT
check 'names are errors after process events were lost' grep -q 'events about processes were lost' stderr
check 'and are known again afterwards' grep -qx '2 tasks' stdout

done_testing
