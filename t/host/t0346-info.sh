#!/usr/bin/env bash
# dtracefs info.
. "$(dirname "$0")/../lib.sh"

SAMPLE=$TESTS/../examples/sample.dat

# section HEADING: the lines of the last output from that one to the next blank.
section() {
	sed -n "/^ *$1/,/^\$/p" stdout
}

says() {
	check "$1" diff -u <(squeeze <<< "$3") <(section "$2" | squeeze)
}

run info "$TESTS/captures/switches.txt"
says 'it gives the format and the time' Format: 'Format: ftrace text
	Kernel: its release is not given
	CPUs: 1 with events
	Time: 520.000100 to 520.003000, which is 0.002900 s
	Events: 8
	Losses: none marked'
says 'each event' EVENT $'EVENT COUNT\nsched:sched_switch 5\nsched:sched_wakeup 3'
says 'the busiest threads' TID 'TID BUSIEST EVENTS ON_CPUus
	1033 mosswatch 1 1500
	907 inkwell 3 960
	812 tallyd 2 430'
says 'and the tools' 'Tools that it can' $'Tools that it can answer:\ncpudist runqlat runqslower schedlat tpoint'
check 'all the events that another tool lacks' \
	grep -qx '  iolatency iosnoop iotop: -e block:block_bio_queue -e block:block_rq_complete' stdout
check 'a tracer is no event' grep -qx '  hwlat: -p hwlat' stdout
check 'no events are advised where they would not be enough' \
	grep -qE '\bopensnoop\b' <(section 'Tools that need more than')
check "and a provider's probes" grep -qx '  sched: sleep, preempt, dequeue, enqueue, off-cpu, on-cpu, wakeup' stdout
section 'Tools that' | grep -v '^Tools' | sed 's/:.*//' | xargs -n 1 | sort > judged
check 'every tool is judged once' diff judged <("$DTRACEFS" tools | cut -d' ' -f1)
section 'Providers that' | grep -v '^Providers' | sed 's/:.*//' | xargs -n 1 | sort > judged
check 'and every provider that has a page and a name' diff judged \
	<(basename -s .md "$TESTS"/../docs/providers/*.md | grep -vxE 'README|data|files|usdt' | sort)

# Those that take no operand, whose lack is a usage error.
tools_that_run() {
	local tool
	for tool in $("$DTRACEFS" tools | cut -d' ' -f1); do
		"$DTRACEFS" "$tool" --replay "$1" > /dev/null 2>&1 && echo "$tool"
	done
}

run info "$SAMPLE"
check 'the tools that it names are those that run' diff <(tools_that_run "$SAMPLE") \
	<(section 'Tools that it can' | tail -n +2 | xargs -n 1 | grep -vx tpoint)
check 'a trace.dat has its kernel' grep -qE '^Kernel: +6\.12\..*, on x86_64$' stdout
check 'a filter is noticed' grep -q 'context switches are missing at 2 places' stdout

cat > lossy.txt << 'END'
CPU:1 [LOST 3 EVENTS]
a-1 [000] ..... 5.000100: sys_enter: NR 1 (1, 2, 3, 4, 5, 6)
CPU:0 [LOST 7 EVENTS]
END
printf 'b\e[2J-2 [00%d] ..... 5.000%d: sys_exit: NR 1 = 0\n' 1 150 0 200 >> lossy.txt
run info - < lossy.txt
says 'losses have their places' Losses: 'Losses: 2 gaps
	3 events on CPU 1 before 5.000150
	7 events on CPU 0 between 5.000100 and 5.000200'
check "a thread's name stays text" test "$(grep -c $'\e' stdout) $(grep -c '\[2J' stdout)" = '0 1'
check 'numbered calls need --arch' grep -q '^  syscall: .*add --arch' stdout
run info lossy.txt --arch x86_64
check 'which it takes' grep -qw syscount <(section 'Tools that it can')
echo 'not an event' >> lossy.txt
run info lossy.txt
expect_error 'damage is an error' '1 line was not understood'
check 'after all that is whole' grep -qx 'Events:  3' stdout

run info "$TESTS/recordings/version-2/stacks.dat"
check "a recording has its probes' firings, samples too" grep -qE '^profile:::profile-97 +56$' stdout
run info "$TESTS/recordings/lossy/version-1.dat"
check 'and its drops' grep -qx 'Losses:  9266 drops, and 1 gap' stdout

run info "$TESTS/captures/graph-default.txt"
check 'no time is made up for a file that has none' grep -qx 'Time:    not given' stdout
run --replay "$TESTS/captures/graph-default.txt" --from 1 -n BEGIN
expect_error 'nor can it have a window' 'from and --to cannot be used'
run info "$TESTS/captures/perf-script.txt"
check 'perf script has only its own lines' grep -qx 'Events:  5' stdout
check 'samples serve the profile provider' grep -q '^  profile' <(section 'Providers that it can')

run info
expect_error 'it needs a file' 'needs a file' 2
run info a b
expect_error 'and only one' "does not take 'b'" 2
run info missing
expect_error 'that exists' 'cannot open missing'
run info --help
check 'its help fits one screen' fits_one_screen stdout
done_testing
