#!/usr/bin/env bash
# --timeline, as read by a program that shares no code with it.
. "$(dirname "$0")/views.bash"

# capture < LINES, each "MICROSECONDS CPU NAME-TID EVENT". Three events have short forms.
capture() {
	awk '$1 == "lost" { printf "CPU:%d [LOST 2 EVENTS]\n", $2; next }
	{
		printf "%16s [%03d] ..... 10.%06d: ", $3, $2, $1
		split($3, me, "-"); split($NF, other, "-")
		if ($4 == "switch")
			printf "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%d next_prio=120\n",
				me[1], me[2], $5, other[1], other[2]
		else if ($4 == "wake")
			printf "sched_wakeup: comm=%s pid=%d prio=120 target_cpu=000\n", other[1], other[2]
		else {
			sub(/^[^ ]+ [^ ]+ [^ ]+ /, ""); sub(/^mark/, "tracing_mark_write:"); print
		}
	}' > trace.txt
}

# draws NAME [FLAG]... < LINES: the timeline of trace.txt is just these.
draws() {
	local name=$1 expected
	shift
	expected=$(cat)
	run --replay trace.txt --timeline out.json "$@"
	expect_text "$name" "$expected" "$TESTS/helpers/read_timeline" out.json 10000000
}

capture <<'END'
0 0 idle-0 switch R a-7
1 0 a-7 sys_enter: NR 0 (3, 0, 0, 0, 0, 0)
2 0 a-7 switch D b-8
3 0 b-8 softirq_entry: vec=3 [action=NET_RX]
4 0 b-8 irq_handler_entry: irq=30 name=disk
5 0 b-8 wake a-7
6 0 b-8 irq_handler_exit: irq=30 ret=handled
7 0 b-8 softirq_exit: vec=3 [action=NET_RX]
8 0 b-8 switch R+ a-7
9 0 a-7 sys_exit: NR 0 = -5
10 0 a-7 cpu_frequency: state=800000 cpu_id=1
11 0 a-7 switch S b-8
12 1 idle-0 cpu_idle: state=2 cpu_id=1
13 1 idle-0 cpu_idle: state=4294967295 cpu_id=1
14 1 idle-0 switch R a-7
15 1 a-7 toy: n=4
END
draws 'CPUs, states, interrupts, calls and counters' --arch x86_64 <<'END'
CPUs / CPU 0: 0..2 a 7
CPUs / CPU 0: 2..8 b 8
CPUs / CPU 0: 8..11 a 7
CPUs / CPU 0: 11..15 b 8 cut=True
CPUs / CPU 0 interrupts: 3..7 softirq NET_RX
CPUs / CPU 0 interrupts: 4..6 irq 30 disk
CPUs / CPU 1: 14..15 a 7 cut=True
CPUs / CPU 1 events: 15 toy common_pid=7 n=4 text=n=4
CPUs / CPU 1 idle states: 12..13 idle state 2
CPUs / counters: 10 CPU 1 kHz=800000
a / a state: 0..2 Running cpu=0
a / a state: 2..5 Uninterruptible
a / a state: 5..8 Runnable
a / a state: 8..11 Running cpu=0
a / a state: 11..14 Sleeping or runnable
a / a state: 14..15 Running cut=True
a / a system calls: 1..9 read ret=-5
b / b state: 2..8 Running cpu=0
b / b state: 8..11 Runnable
b / b state: 11..15 Running cut=True
END
check 'with no program, nothing is printed' test "$status$(cat stdout stderr)" = 0

capture <<'END'
0 0 a-7 mark E|7
1 0 a-7 mark B|7|frame
2 0 a-7 mark B|7|a|"b"
3 0 a-7 mark S|7|fetch|1
4 1 w-9 mark S|7|fetch|2
5 0 a-7 mark E
6 1 w-9 mark B|7|work
7 1 w-9 mark F|7|fetch|1
8 0 a-7 mark C|7|queued|-3
9 0 a-7 mark E|7
10 0 a-7 mark G|7|net|get|5
11 0 a-7 mark hello
12 0 a-7 mark H|7|net|5
13 0 a-7 mark I|7|now
END
draws 'markers, and the output of a program' -qn 'sdt:::print /args->buf == "hello\n"/ { printf("%-9s said\n", execname); } END { trace(1); }' <<'END'
CPUs / BEGIN, END and ticks: 13 1 probe=dtrace:::END
a / a: 1..9 frame
a / a: 2..5 a|"b"
a / a: 11 hello
a / a: 11 a said probe=sdt:ftrace::print
a / a: 13 now
a / async: 3..7 fetch
a / async: 4..13 fetch cut=True
a / async: 10..12 get
a / counters: 8 queued value=-3
a / w: 6..13 work cut=True
END
expect_output 'which is printed as well' $'a said\n1'
draws 'a window has what was open at its start' --from 10.0000085 --to 10.000011 <<'END'
a / a: 8.5..9 frame cut=True
a / async: 8.5..11 fetch cut=True
a / async: 10..11 get cut=True
a / counters: 8.5 queued value=-3
a / w: 8.5..11 work cut=True
END

capture <<'END'
0 0 idle-0 switch R a-7
0 1 c-9 switch S b-8
1 0 a-7 mark B|7|before
1 1 b-8 mark B|8|elsewhere
2 0 a-7 mark S|7|fetch|1
3 0 a-7 sys_read(fd: 1)
lost 0
4 1 b-8 wake c-9
5 1 b-8 mark E
6 1 b-8 switch S idle-0
7 0 a-7 sys_read -> 0x1
8 0 a-7 mark E
8 0 a-7 mark F|7|fetch|1
9 0 a-7 switch S c-9
10 0 c-9 switch S idle-0
END
draws 'nothing is drawn across a gap, but for a thread on another CPU' <<'END'
CPUs / CPU 0: 0..3 a 7 cut=True
CPUs / CPU 0: 3..7 events were lost
CPUs / CPU 0: 9..10 c 9
CPUs / CPU 1: 0..6 b 8
a / a: 1..3 before cut=True
a / a state: 0..3 Running cut=True
a / a state: 9..10 Sleeping cut=True
a / a system calls: 3..3 read cut=True
a / async: 2..3 fetch cut=True
b / b: 1..5 elsewhere
b / b state: 0..6 Running cpu=1
c / c state: 0..3 Sleeping cut=True
c / c state: 9..10 Running cpu=0
c / c state: 10..10 Sleeping cut=True
END

capture <<'END'
0 0 a-7 mark C|7|queued|1
1 0 a-7 cpu_frequency: state=800000 cpu_id=0
2 0 a-7 mark C|7|queued|2
3 0 a-7 mark before
lost 0
4 1 a-7 mark C|7|queued|3
6 0 a-7 mark C|7|later|9
7 0 a-7 mark C|7|queued|4
8 0 a-7 mark after
END
draws "nor is a counter's value" <<'END'
CPUs / CPU 0: 3..6 events were lost
CPUs / CPU 0 kHz: 1..3 800000 cut=True
a / a: 3 before
a / a: 4 C|7|queued|3
a / a: 8 after
a / counters: 6 later value=9
a / queued value: 0..2 1
a / queued value: 2..3 2 cut=True
a / queued value: 7..8 4 cut=True
END
draws 'and a window after the gap has none from before it' --from 10.0000065 <<'END'
a / a: 8 after
a / counters: 6.5 later value=9
a / counters: 7 queued value=4
END

capture <<'END'
0 0 idle-0 switch R a-7
1 0 a-7 sys_enter: NR 0 (3, 0, 0, 0, 0, 0)
2 0 a-7 sys_exit: NR 1 = 0
3 0 a-7 irq_handler_entry: irq=30 name=disk
4 0 b-8 switch X idle-0
END
draws 'nor is a slice whose end was not recorded' <<< 'CPUs / CPU 0 events: 3 irq_handler_entry common_pid=7 irq=30 name=disk'
expect_message 'which is counted' 'leaves out 3 of the slices'

# The time on each CPU, from the file and from a D program over the same real capture.
REAL=$TESTS/recordings/perfetto/compact.pftrace
run --replay "$REAL" --timeline out.json -qn 'uint64_t since[int]; sdt:::sched_switch /args->prev_pid > 0 && since[cpu]/ { @[cpu] = sum(timestamp - since[cpu]); }
	sdt:::sched_switch { since[cpu] = timestamp; }' -x aggsortkey
expect_output 'a real capture adds up' "$(jq -r '.traceEvents | map(select(.cat == "running" and (.args.cut | not))) | group_by(.tid)[] |
	"\(.[0].tid % 10000000) \(map(.dur * 1000 | round) | add)"' out.json)"
for file in "$REAL" "$SAMPLE" "$TESTS"/recordings/{kernels/*.{dat,txt},lossy/*.dat}; do
	run --replay "$file" --timeline out.json
	check "${file##*/} is well formed" "$TESTS/helpers/read_timeline" out.json
done
replay "BEGIN { trace($HOSTILE); }" --timeline out.json
check 'any text stays a string' "$TESTS/helpers/read_timeline" out.json

run --timeline out.json -n BEGIN
expect_error 'a live run is refused' 'needs --replay' 2
run --replay trace.txt --timeline trace.txt
expect_error 'so is overwriting the capture' 'need different files'
run --replay "$SAMPLE" --timeline /dev/full
expect_error 'a full disk is an error' 'cannot write /dev/full: No space'

done_testing
