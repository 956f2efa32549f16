#!/usr/bin/env bash
# --replay of `perf script` text.
# shellcheck disable=SC2016 # backquotes here are DTrace's

. "$(dirname "$0")/../lib.sh"

cp "$TESTS/captures/perf-script.txt" perf.txt

run --replay perf.txt -qn 'profile::: { @[execname] = count(); @kernel = sum(arg0 != 0); }'
expect_output 'each sample fires' 'swapper/1 1
tile loader 1
tallyd 3
2'

frames='profile-99 /tid == 812 && arg0/ { printf("%d %d %a", cpu, timestamp, arg0); stack(); ustack(); }
	profile-99 /tid == 2417/ { printf("%d %d ", stackdepth, ustackdepth); ufunc(arg1); usym(ucaller); ustack(); }'
named='0 850110101000 vmlinux`vfs_read+0xa1
vmlinux`vfs_read+0xa1
vmlinux`ksys_read+0x6b
vmlinux`do_syscall_64+0x55
vmlinux`entry_SYSCALL_64_after_hwframe+0x6e
libc.so.6`read+0xd
tallyd`main+0x54
libc.so.6`__libc_start_call_main+0x7a
0 2 lantern`0x8e40 libc.so.6`start_thread
lantern`0x8e40
libc.so.6`start_thread+0x305'
run --replay perf.txt -qn "$frames"
expect_output "stacks have the file's frames" "$named"
run --replay - -qn "$frames" < <(expand perf.txt | sed 's/ *$/\r/; $d')
expect_output 'also with no tabs, CRLF, and no last blank line' "$named"

run --replay perf.txt -qn 'profile-997 { @ = count(); }'
expect_error 'another rate is refused' 'no samples of profile-997; it has profile:::profile-99'
run --replay perf.txt -qn 'profile::: { trace(pid); }'
expect_message 'the thread is not taken for the process' 'does not say which process'
run --replay perf.txt -qn 'profile::: { trace(ipl); }'
expect_error 'nor is the interrupt level made up' 'does not say what ran in an interrupt'

run --replay - -qn 'profile::: { @ = count(); }' < <(head -c -30 perf.txt)
expect_error 'a sample whose stack is cut is left out' 'line 24: tallyd'
check 'and the others are replayed' grep -qw 4 stdout

cat > flat.txt <<'TEXT'
# ========
# os release : 6.1.0
# ========
#
       perf-exec    40/41    1.000000001:        100 cycles:u:  15b3 std::map<int, int>::at(int) const+0x3 (/usr/bin/my app (deleted))
              dd    40/41    1.000000002:        300 cycles:u:  ffffffffc0001008 ext4_read+0x8 (/lib/modules/6.1.0/ext4.ko.xz)
              dd    40/41    1.000000003: PERF_RECORD_LOST lost 7
              dd    40/41    1.000000004:          5 instructions:  ffffffff81000010 [unknown] ([unknown])
             :41    50/41    1.000000005:          5 instructions:  7ffc10 [unknown] ([unknown])
         swapper     0/0     1.000000006:          5 instructions:  ffffffff81000020 do_idle ([kernel.kallsyms])
TEXT
run --replay flat.txt -qn 'profile::: { printf("%s %d", probename, pid); if (arg0) sym(arg0); else usym(arg1); printf("\n"); }'
expect_output 'samples without stacks, of two counters' 'cycles 40 my app`std::map<int, int>::at(int) const
cycles 40 ext4`ext4_read
instructions 40 0xffffffff81000010
instructions 50 0x7ffc10
instructions 0 vmlinux`do_idle'
expect_message "perf's losses are drops" '7 drops'
run --replay flat.txt -qn 'profile::: { printf("%s\n", execname); }'
expect_output 'a thread has the name that it had at the sample' 'perf-exec
dd
dd
swapper'
expect_message 'or none' "name is not known"
run --replay flat.txt -qn 'sdt:perf::cycles { printf("%d\n", args->period); }'
expect_output "a sample's weight" '100
300'
run --replay flat.txt -qn 'profile::: { stack(); }'
expect_error 'one frame is not passed off as a stack' 'has no stacks'
run --replay flat.txt -qn 'profile::: { trace(cpu); }'
expect_error 'a CPU that is not there is refused' 'the text has no CPUs'
run --replay flat.txt -n 'profile:::cycles /arg0/'
expect_output 'and is not printed' 'CPU ID FUNCTION:NAME
- 700 :cycles'

printf 'a 1    77 cpu-clock: \n\t 10 f (inlined)\n\t 10 g (/bin/a)\n  a.c:3\n\tffffffffffffffff [unknown] ([unknown])\n\n' > bare.txt
run --replay bare.txt -qn 'profile::: { printf("%s %d %d", execname, tid, stackdepth); ustack(); }'
expect_output 'no time, an inlined frame, a source line and a broken chain' 'a 1 77 0
a`f
a`g
0xffffffffffffffff'
run --replay bare.txt -qn 'profile::: { trace(timestamp); }'
expect_error 'a time that is not there is refused' 'the text has no times'

cp "$TESTS/captures/perf-events.txt" events.txt
run --replay events.txt -qn 'syscall::close:entry { printf("%d", arg0); stack(); ustack(); }
	syscall::close:return { printf("%d\n", errno); } sched:::sleep { printf("%s", execname); stack(); }
	sdt:probe_a::main { printf("%d\n", args->n); } sdt:probe_b::main { printf("%s\n", args->s); }'
expect_output 'tracepoints give their usual probes, with stacks' '7
vmlinux`do_syscall_64+0x10
libc.so.6`close+0x4
9
sh
vmlinux`__schedule+0x20
1
x'
run --replay events.txt -qn 'sdt::: { @ = count(); }'
expect_output 'and no others' 5

printf 'PERFILE2\150\0\0\0' > perf.data
run --replay perf.data -qn 'profile::: { @ = count(); }'
expect_error 'a perf.data is told how to get in' 'perf script -i FILE'

for rate in '99, freq = 1' 10 1; do
	run --replay - -qn 'sdt:::tock { @ = count(); }' << TEXT
# event : name = cpu-clock, , type = 1, size = 128, { sample_period, sample_freq } = 99, freq = 1
# event : name = toy:tock, , type = 2, size = 128, { sample_period, sample_freq } = $rate, sample_id_all = 1
dd     7 [000]     5.000100: toy:tock: n=1
TEXT
	echo "$status $(squeeze < stdout) $(sed 's/.*counts are too low: //' stderr)"
done > warnings
check 'a tracepoint that perf only sampled gets a warning' \
	test "$(squeeze < warnings)" = $'0 1 toy:tock\n0 1 toy:tock\n0 1'

done_testing
