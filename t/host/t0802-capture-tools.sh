#!/usr/bin/env bash
# Tools use the events that a capture has, and are refused if those cannot give the answer.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib.sh"

CAPTURES=$TESTS/captures
SAMPLE=$TESTS/../examples/sample.dat

# only AWK_PROGRAM: keeps part of the last run's output.
only() {
	awk "$1" stdout > kept
	mv kept stdout
}

# switch CPU TIME PREVIOUS STATE NEXT, and wake EVENT CPU TIME WAKER SLEEPER. Thread N is called tN.
switch() {
	echo "t$3-$3 [00$1] d..2. 10.$2: sched_switch: prev_comm=t$3 prev_pid=$3 prev_prio=120" \
		"prev_state=$4 ==> next_comm=t$5 next_pid=$5 next_prio=120"
}
wake() {
	echo "t$4-$4 [00$2] d..2. 10.$3: sched_$1: comm=t$5 pid=$5 prio=120 target_cpu=00$2"
}

BUCKETS='$2 ~ /^\|/ && $NF { print $1, $NF }'
for file in switches waking-only; do
	run runqlat --replay "$CAPTURES/$file.txt"
	only "$BUCKETS"
	expect_output "runqlat needs no more than $file.txt" $'8 1\n32 1\n256 1\n1024 1'
	run schedlat --replay "$CAPTURES/$file.txt"
	expect_output 'nor does schedlat' 'Tracing... Ctrl-C to end.
		TID COMM RUNNINGus RUNNABLEus ASLEEPus WAITS MAXus
		812 tallyd 430 10 2460 1 10
		1033 mosswatch 1500 300 200 1 300
		907 inkwell 960 1540 0 2 1500
		TID COMM ATs CPU WOKEN_BY HELD_BY HELDus WAITus
		812 tallyd 520.000100 0 (interrupt) (idle) 10 10
		907 inkwell 520.000500 0 tallyd-812 tallyd-812 40 40
		1033 mosswatch 520.001000 0 (interrupt) inkwell-907 300 300
		907 inkwell 520.001300 0 (preempted) mosswatch-1033 1500 1500'
done
run schedlat --replay "$CAPTURES/switches.txt" -n inkwell -w 1
only '$1 + 0 { print $2, $NF }'
expect_output 'schedlat picks a thread, and its worst wait' $'inkwell 1500\ninkwell 1500'
run schedlat --replay "$CAPTURES/switches.txt" --from 520.001 --to 520.002
only '$1 + 0'
expect_output 'in a window, each thread starts in the state that it had' '812 tallyd 0 0 1000 0 0
	1033 mosswatch 700 300 0 1 300
	907 inkwell 300 700 0 0 0
	1033 mosswatch 520.001000 0 (interrupt) inkwell-907 300 300
	907 inkwell 520.001300 - (preempted) (still waiting) 0 700'

grep -v sched_wakeup "$CAPTURES/switches.txt" > no-wakeups.txt
run runqlat -x zdefs --replay no-wakeups.txt
expect_error 'without wake-ups runqlat is refused, even with zdefs' 'record -e sched:sched_wakeup'
run -Z --replay no-wakeups.txt -n 'sched:::enqueue, sched:::on-cpu { }'
expect_error 'so is any script' 'sched:::enqueue cannot fire'
run -Z --replay no-wakeups.txt -n 'syscall::read:entry, sched:::on-cpu { }'
expect_error 'and one of system calls' 'lacks the system call events'
run -Z --replay no-wakeups.txt -qn 'sched:::remain-cpu, sched:::on-cpu { @ = count(); }'
expect_output '-Z still excuses a probe that Linux lacks' 5
run --replay no-wakeups.txt -qn 'sched::: { }'
expect_message 'a wildcard says what it leaves out' "left out [0-9]+ of sched's probes, which this recording"
run irqtime -x zdefs --replay no-wakeups.txt
expect_error "zdefs excuses none of a tool's probes" 'irq_handler_entry'
run schedlat --replay no-wakeups.txt
only '/RUNNINGus/ || $2 == "inkwell"'
expect_output 'schedlat gives what switches alone show, under other headings' \
	'TID COMM RUNNINGus PREEMPTEDus BLOCKEDus WAITS MAXus
	907 inkwell 960 1500 0 1 1500
	907 inkwell 520.001300 0 (preempted) mosswatch-1033 1500 1500'

{
	switch 0 000100 1 S 2
	wake wakeup 0 000200 2 1
	switch 1 000300 0 R 1
	switch 1 000400 1 S 0
	switch 1 000500 0 R 1
} > unseen.txt
run --replay unseen.txt -qn 'sched:::enqueue { trace(args[2]->cpu_id); }'
expect_message 'a wake-up that a capture lacks is counted' '1 drop.*lacks its wake-up'
expect_message 'and so is a move, if the queue is read' '1 drop.*record sched_migrate_task'

{
	switch 0 000100 0 R 1
	wake waking 1 000200 2 1
	switch 0 000201 1 S 0
	switch 0 000231 0 R 1
	switch 0 000300 1 S 0
	switch 0 000400 0 R 1
} > early.txt
run schedlat --replay early.txt
only '/^Sleeps/ { print $NF } $1 == 1'
expect_output 'a thread that is woken as it goes to sleep only waits' '1
	1 t1 170 30 0 1 30
	1 t1 10.000201 0 t2-2 (idle) 30 30'
{
	switch 0 000100 0 R 1
	switch 0 000200 1 D 2
	wake wakeup 0 000280 1 1
	switch 0 000300 2 S 1
} > late.txt
run schedlat --replay late.txt
only '$1 == 1 && NF == 7'
expect_output 'one that is woken during its switch has slept until then' '1 t1 100 20 80 1 20'
run schedlat --replay "$TESTS/recordings/perfetto/compact.pftrace"
check "schedlat has all of a Perfetto trace's wake-ups" test "$status $(cat stdout stderr | grep -c 'drop\|error\|left out')" = '0 0'
"$TESTS/helpers/write_perfetto" .
run schedlat --replay unknown-waker
only '$3 ~ /\./'
expect_output 'and no id for a thread that it does not name' '9 c 0.000000 0 ? ? 1 1'

{
	switch 0 000100 0 R 1
	switch 0 000900 2 S 3
	switch 0 000950 3 S 0
} > filtered.txt
run cpudist --replay filtered.txt
only "$BUCKETS"
expect_output 'cpudist pairs no switches that have others between them' '32 1'
expect_message 'and the missing ones get a warning' 'lacks some context switches'
run schedlat --replay filtered.txt
only '$1 + 0 { print $1, $3, $4, $5 }'
expect_output 'schedlat does not pair them either' '3 50 0 0'

{
	switch 1 000050 0 R 5
	wake wakeup 0 000100 2 1
	switch 0 000150 2 R 3
	echo 'CPU:0 [LOST 4 EVENTS]'
	wake wakeup 1 000200 5 4
	switch 0 000900 3 S 1
	switch 1 000910 5 R 4
	wake wakeup 0 001000 1 3
	switch 0 001030 1 S 3
	switch 0 001100 3 S 2
} > gap.txt
run runqlat --replay gap.txt
only "$BUCKETS"
expect_output 'runqlat has no wait across a gap, or from within one' '16 1'
run schedlat --replay gap.txt
only '$3 ~ /\./ { print $1, $5, $6, $NF }'
expect_output 'nor has schedlat' $'3 t1-1 t1-1 30\n5 (preempted) (still 190'
check 'which skips no statement' test "$(grep -c 'skipped\|error' stderr)" = 0
run --replay gap.txt -qn 'sched:::on-cpu /tid == 1/ { trace(xlate<lwpsinfo_t *>((__thread_id_t)2)->pr_state); }'
expect_message "a thread's state is not known after a gap" 'state is not known'

{
	switch 0 000100 1 S 2
	printf '%s\n' 't1-1 [000] d..2. 10.000101: <stack trace>' ' => schedule' ' => pipe_read'
	switch 0 000400 2 D 1
	printf '%s\n' 't2-2 [000] d..2. 10.000401: <stack trace>' ' => schedule' ' => io_wait'
	switch 0 000450 1 R 2
	printf '%s\n' 't1-1 [000] d..2. 10.000451: <stack trace>' ' => preempt_schedule'
} > stacks.txt
run offcputime --replay stacks.txt
only 'NR > 1 { sub(/.*`/, ""); print }'
expect_output 'offcputime has the stack on which each thread slept' $'schedule\nio_wait\nt2 50\nschedule\npipe_read\nt1 300'
run --replay stacks.txt -qn 'sched:::on-cpu { stack(); exit(0); }'
expect_output 'one that was not seen is marked' ...

run slices -c -t 2 --replay "$CAPTURES/atrace-markers.txt"
expect_output 'slices has nested and asynchronous slices, and counters' 'Tracing... Ctrl-C to end.
	740.000900 2400 queued 3
	740.002700 2400 queued 1
	KIND NAME TOTALus SELFus MAXus COUNT
	sync measure 300 300 300 1
	sync upload tiles 700 700 700 1
	sync draw 1000 900 500 3
	sync frame 2000 800 1100 2
	async fetch 3500 3500 3000 2
	ATs TID COMM KIND NAME TIMEus
	740.000100 2400 example.lantern sync frame 1100
	740.000600 2417 painter async fetch 3000
	PID COUNTER SAMPLES MIN MAX
	2400 queued 2 1 3
	Markers with no partner, which are left out: 2'
run slices -s raw --replay "$CAPTURES/atrace-markers.txt"
only '$1 ~ /sync/'
expect_output 'and picks them by name' 'sync draw 1000 900 500 3'

while read -r time text; do
	[ "$time" = - ] && echo "$text" || echo "<...>-7 [000] ..... 0.$time: tracing_mark_write: $text"
done > markers.txt << 'END'
000000 B|7|a|b
000000 S|7|c|d|1
000010 Entering a function
000020 E
000030 F|7|c|d|1
000040 G|7|track|on a track|1
000080 H|7|track|1
000100 B|7|lost
000100 S|7|lost|1
- CPU:0 [LOST 2 EVENTS]
000200 B|7|after
000210 B|7|inner
000215 E|7
000250 E|7
000300 E|7
000300 F|7|lost|1
END
run slices --replay markers.txt
only '$1 ~ /sync/'
expect_output 'names may have bars, and no slice spans a gap' 'sync inner 5 5 5 1
	sync a|b 20 20 20 1
	async c|d 30 30 30 1
	async on a track 40 40 40 1
	sync after 50 45 50 1'
check 'with no error for a thread that has no name' test "$(grep -c 'skipped\|error' stderr)" = 0

cat > power.txt << 'END'
a-1 [001] ..... 5.000000: cpu_frequency: state=300000 cpu_id=0
<idle>-0 [000] d.... 5.000100: cpu_idle: state=1 cpu_id=0
<idle>-0 [000] d.... 5.000400: cpu_idle: state=4294967295 cpu_id=0
a-1 [001] ..... 5.000500: cpu_frequency: state=900000 cpu_id=0
<idle>-0 [000] d.... 5.000600: cpu_idle: state=1 cpu_id=0
a-1 [001] ..... 5.002000: cpu_frequency: state=450000 cpu_id=1
END
run cpufreq --replay power.txt
only '$1 ~ /^[0-9]/'
expect_output 'cpufreq counts each state to the end' '0 300000 500 1
	0 900000 1500 1
	1 450000 0 1
	0 1 1700 2
	0 busy 200 1'
run cpufreq --replay power.txt --from 5.001 --to 5.0015
only '$1 ~ /^[0-9]/'
expect_output 'and in a window with no change' $'0 900000 500 0\n0 1 500 0'
run cpufreq --replay - < <(grep idle power.txt | sed '1a CPU:0 [LOST 2 EVENTS]')
only '$1 ~ /^[0-9]/'
expect_output 'either event will do, and no state spans a gap' $'0 1 0 2\n0 busy 200 1'

cat > interrupts.txt << 'END'
a-1 [000] d.h.. 5.000000: irq_handler_exit: irq=9 ret=handled
a-1 [000] ..s.. 5.000100: softirq_entry: vec=3 [action=NET_RX]
a-1 [000] d.H.. 5.000110: irq_handler_entry: irq=9 name=gpio
a-1 [000] d.H.. 5.000112: irq_handler_entry: irq=70 name=touch
a-1 [000] d.H.. 5.000117: irq_handler_exit: irq=70 ret=handled
a-1 [000] d.H.. 5.000120: irq_handler_exit: irq=9 ret=handled
a-1 [000] ..s.. 5.000400: softirq_exit: vec=3 [action=NET_RX]
a-1 [000] d.h.. 5.000500: irq_handler_entry: irq=9 name=gpio
CPU:0 [LOST 2 EVENTS]
a-1 [000] d.h.. 5.009000: irq_handler_exit: irq=9 ret=handled
END
run irqlat -t 1 --replay interrupts.txt
only '/soft|hard/'
expect_output 'irqlat nests handlers, and pairs none across a gap' 'hard touch 5000 5000 1
	hard gpio 10000 10000 1
	soft net_rx 300000 300000 1
	5.000100 0 soft net_rx 300000'

while read -r tracer rows; do
	run irqlat --replay "$CAPTURES/$tracer.txt"
	only "\$1 == \"$tracer\" { printf \"%s %s %s %s, \", \$2, \$3, \$4, \$5 }"
	expect_output "irqlat has what $tracer saw" "$rows"
done << 'END'
timerlat irq 19000 22000 4, thread 41000 56600 4,
osnoise noise 95000 3000000 4,
hwlat outer 23000 23000 1, inner 57000 71000 2,
END
run hotkernel --replay "$CAPTURES/perf-script.txt"
only '/%$/ { total += $2 } END { print total }'
expect_output 'hotkernel takes samples at any rate' 2
run hotuser --replay "$CAPTURES/perf-script.txt"
only '/%$/ { total += $(NF - 1) } END { print total }'
expect_output 'and so does hotuser' 3
run funccount 'vfs_*' --replay "$CAPTURES/graph-default.txt"
only '/^vfs/'
expect_output 'funccount needs no times' $'vfs_write 1\nvfs_read 2'

cat > block.txt << 'END'
dd-7 [000] ..... 5.000100: block_bio_queue: 8,0 R 64 + 8 [dd]
<idle>-0 [000] ..s.. 5.000400: block_rq_complete: 8,0 R () 64 + 8 [0]
END
run iosnoop -D --replay block.txt
only 'NR > 1'
expect_output 'iosnoop does without ids and paths' '300 -1 -1 R 64 4096 dd -'
run iotop -C --replay block.txt
only '/ dd /'
expect_output 'so does iotop' '-1 -1 -1 dd 8,0 8 0 R 4096'
run bitesize --replay block.txt
only "$BUCKETS"
expect_output 'and bitesize' '4096 1'
run execsnoop --replay "$SAMPLE"
only '{ print $1, $NF }'
expect_output 'execsnoop has the paths' $'UID PATH\n-1 /run/sample\n-1 /run/sample'
run exitsnoop --replay "$SAMPLE"
only '$1 == "reader" { print $NF }'
expect_output 'exitsnoop has the status that exit_group was given' 0
run rwtop -C --replay "$SAMPLE"
only '$4 == "writer" || $4 == "reader" { print $1, $4, $5, $6 }'
expect_output 'rwtop has the bytes' $'-1 writer W 10000\n-1 reader R 205440'
run rwsnoop -n reader --replay "$SAMPLE"
only '$4 == "R" && $6 == "-" { n++; total += $5 } END { print n, total }'
expect_output 'and rwsnoop the calls' '210 205440'
printf 'a-7 [000] ..... 5.00010%s\n' '0: sys_enter: NR 307 (3, 0, 2, 0, 0, 0)' '1: sys_exit: NR 307 = 2' > batch.txt
for tool in rwtop rwsnoop; do
	run $tool --arch x86_64 --replay batch.txt
	check "$tool counts the messages that it cannot size" grep -q 'left out: 2$' stdout
done
run dtruss -n seeker --replay "$SAMPLE"
check 'dtruss has the calls' test "$(grep -c 'openat(0x.* Err#2$' stdout)" = 25

# agrees TOOL CAPTURE TEXT [FROM TO]
agrees() {
	run "$1" --replay "$2" ${4:+--from "$4" --to "$5"}
	check "$1 agrees with another calculation on ${2##*/} ${*:4}" \
		python3 "$TESTS/host/reference.py" "$1" "${@:3}" < stdout
}

# The scheduler's events of a trace.dat, as text.
as_text() {
	"$DTRACEFS" --replay "$1" -qn 'sdt:sched::sched_switch {
		printf("t-%d [%d] %d.%09d: sched_switch: prev_pid=%d prev_state=%s next_pid=%d\n", tid, cpu,
		    timestamp / 1000000000, timestamp % 1000000000, args->prev_pid,
		    args->prev_state & 0x7c ? "X" : args->prev_state & 0x203 ? "S" : "R", args->next_pid); }
		END { printf("t-0 [0] %d.%09d: end: -\n", timestamp / 1000000000, timestamp % 1000000000); }'
}

ATRACE=$TESTS/../examples/atrace.txt
agrees schedlat "$ATRACE" "$ATRACE"
agrees slices "$ATRACE" "$ATRACE"

traces=$TESTS/../../shared/traces
if [ -d "$traces" ]; then
	android=$traces/tracecompass-android-sched-irq-syscall.txt
	agrees schedlat "$android" "$android"
	as_text "$traces/lisa-sched-load.dat" > lisa.txt
	agrees schedlat "$traces/lisa-sched-load.dat" lisa.txt
	agrees schedlat "$traces/lisa-sched-load.dat" lisa.txt 2084.2 2084.3
else
	skip 'public captures' 'there is no ../shared/traces beside the checkout'
fi
for tool in runqslower 'runqlat -n app'; do
	# shellcheck disable=SC2086 # with its flags
	run $tool --from 8.76 --to 8.794561 --replay "$TESTS/../examples/atrace.txt"
	check "$tool has a wait that began before the window" grep -qE ' 163 +32066 decoder | 16384 \|@+ +1' stdout
done

cat > oom.txt << 'END'
   hog-40 [000] ..... 1.000000: signal_generate: sig=9 errno=0 code=128 comm=big one pid=77 grp=1 res=0
   hog-40 [000] ..... 1.000100: mark_victim: pid=77 comm=big one total-vm=1000kB anon-rss=500kB file-rss:20kB shmem-rss:4kB uid=0 pgtables=8kB oom_score_adj=-5
   hog-40 [000] ..... 2.000000: mark_victim: pid=40 comm=hog total-vm=1000kB anon-rss=9kB file-rss:0kB shmem-rss:0kB uid=0 pgtables=8kB oom_score_adj=0
END
sed 's/ comm=[a-z ]*total-vm.*//' oom.txt > old-oom.txt
for capture in 'oom 524' 'old-oom -1'; do
	run oomkill --replay "${capture% *}.txt"
	expect_output "oomkill has the one that was killed, in ${capture% *}.txt" \
		$'TIMEs PID COMM KPID KCOMM RSS_KB\n'"1.000100 -1 hog 77 big one ${capture#* }"
done

done_testing
