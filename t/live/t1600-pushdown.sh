#!/usr/bin/env bash
# What goes to the kernel by default, and that it prints what the VM does.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"
# shellcheck source=t/live/both-paths.bash
. "$TESTS/live/both-paths.bash"

READY='BEGIN { printf("ready\n"); }'
SEEK32=$BUILD/workloads/seek32
SEEKS=$BUILD/workloads/seeks

places() {
	sed -n 's/^ *runs in: *the \(kernel\|VM\).*/\1/p' stdout | paste -sd ' '
}

# Each name is the one that the thread had at the entry; prctl changes it before the return.
cat > filtered.d <<'EOF'
syscall::prctl:entry /execname == "plain"/ { self->renaming = 1; }
syscall::prctl:return /self->renaming/ { @renamed[execname] = count(); self->renaming = 0; }
syscall::lseek:entry /pid == $target && arg2 == 0/ { self->offset = arg1 | 1; }
syscall::lseek:return /self->offset/ { @offsets = stddev(self->offset & 255); self->offset = 0; }
syscall::getpriority:entry /tid > 20000 && ((int)arg0 < 0 || arg1 & 4)/ { @[arg0 % 7] = count(); }
EOF
needing 'events for single calls' ns_last_pid
run --explain -s filtered.d -p $$
check 'a return inherits the name from its entry' grep -q 'events/syscalls/sys_exit_prctl/filter.*(COMM=="plain")' stdout
check 'and the pid' grep -q '_target/events/syscalls/sys_exit_lseek/enable' stdout
begin_run && run_both 2 auto -n "$READY" -s filtered.d
check 'filters hide nothing, from new threads or renamed ones' paths_agree

run -qn 'syscall::lseek:entry /pid == $target/ { n++; } END { trace(n); }' -c "$SEEKS threads 50"
expect_output "a pid list has all of the target's threads, and the VM leaves out its child" 200

needing '32-bit programs'
run -x without=hist -qn 'syscall::lseek:entry /arg0 == 777/ { @ = count(); }' -c "$SEEK32"
expect_output 'a kernel without hist triggers uses the VM' 5

run -qn 'syscall::lseek:entry /arg0 == 777/ { @[arg1] = count(); }' -c "$SEEKS cpus 33000"
check 'by default no key is lost, though there are more than a table has rows' test "$(grep -c ' 2$' stdout)" = 33000

needs 'aggregation in the kernel' 'hist triggers'

cat > tuned.d <<'EOF'
syscall:::entry /tid > 20000/ { @calls[probefunc] = count(); }
syscall::lseek:entry /tid > 20000 && (int)arg2 == 0/ { @sum[cpu] = sum(arg1); }
syscall::getpriority:return /tid > 20000/ { @errors[errno, probename] = count(); }
sdt:syscalls::sys_exit_lseek /tid > 20000 && execname != "a"/ { @total = sum(args->ret); }
syscall::prctl:entry /tid > 20000/ { @names[execname] = stddev(arg0); }
EOF
run --explain -s tuned.d
check 'stateless counts go to the kernel by default' test "$(places | cut -d ' ' -f 2-)" = 'kernel kernel kernel VM'
if given 'so does a wildcard' 'the kernel takes no kprobe where 32-bit calls are dispatched' \
	grep -qxE 'ia32_sys_call|do_el0_svc_compat' $TRACEFS/available_filter_functions; then
	check 'so does a wildcard' test "$(places | cut -d ' ' -f 1)" = kernel
fi
check '--explain says why one does not' grep -q 'because: .*stddev' stdout
check '--explain lists the writes' grep -q 'syscalls/sys_enter_lseek/trigger << hist:' stdout
check '--explain changes nothing' tracefs_is_clean
run_both 1 auto -n "$READY" -s tuned.d
check 'a program that is part kernel, part VM agrees' paths_agree
check 'hist tables held its data' test "$held" -gt 2000

run -x pushdown=require -x cpu=1 -c "$SEEKS cpus 30" -qn '
	syscall::lseek:entry /arg0 == 777/ { @[arg1 ? "a" : "b"] = count(); }'
expect_error 'require says what keeps a clause in the VM' 'line 2: it chooses between values'

run -x pushdown=require -x cpu=1 -x histsize=128 -c "$SEEKS cpus 300" -qn '
	syscall::lseek:entry /arg0 == 777/ { @cpus[cpu] = count(); @many[arg1] = count(); }
	END { trunc(@many); }'
expect_output '-x cpu holds in the kernel' '1 300'
expect_message 'a full table is counted, with the option' ' 172 aggregation drops .*histsize'

run -x pushdown=require -x histsize=128 -c "$SEEKS cpus 300" -qn '
	syscall::lseek:entry /arg0 == 777/ { @few = count(); @many[arg1] = count(); }'
check 'and its totals alone are marked' test "$(grep '^#' stdout)" = '# @many is incomplete: firings were lost'

run -x pushdown=require -c "$SEEKS cpus 100000" -qn '
	syscall::lseek:entry /arg0 == 777/ { @n = count(); @s = sum(arg1); }
	tick-20ms, END { printa("%@d %@d\n", @n, @s); }
	tick-20ms { trunc(@n); clear(@s); }'
check 'intervals add up to the total' test \
	"$(awk '{ n += $1; s += $2 } END { printf "%d %.0f %d", n, s, (NR > 2) }' stdout)" = '200000 9999900000 1'

run -x pushdown=require -c "$SEEKS threads 50" -qn '
	syscall::lseek:entry /arg0 == 777/ { @ = count(); }
	syscall::getppid:entry /pid == $target/ { exit(0); }'
expect_output 'nothing counts after exit() at an event' 200

run -x pushdown=require -c "$SEEKS sleeps 3" -qn '
	syscall::clock_nanosleep:entry /pid == $target/ { self->t = timestamp; }
	syscall::clock_nanosleep:return /self->t/ {
		this->time = timestamp - self->t;
		@ = lquantize(this->time, 0, 20000000, 50000);
		self->t = 0;
	}'
check 'a timed sleep takes at least its length' grep -Eq '>= 20000000 \|@{40} 3 ' stdout

timed() {
	run --explain -x pushdown=require -n "syscall::read:entry { self->t = timestamp; }
		syscall::read:return /self->t/ { @[execname] = $1; self->t = 0; }"
}
timed 'quantize(timestamp - self->t)'
check 'five events may nest' test "$status $(places)" = '0 kernel kernel'
timed 'lquantize(timestamp - self->t, 5, 70000, 1000)'
expect_error 'six would make the kernel warn, and are refused' 'nest deeper than the kernel allows'

run_both 3 require -n "$READY" -n '
	sdt:sched::sched_process_exec /tid > 20000/ { @files[args->filename, args->pid] = count(); }
	sdt:task::task_rename /tid > 20000 && args->oldcomm != "a  " && args->newcomm != "a  " &&
	    args->oom_score_adj/ { @renames[args->oldcomm, args->newcomm] = count(); }
	syscall::lseek:entry /tid > 20000 && execname != "a  "/ { @[execname, pid] = quantize(arg2); }
	sdt:syscalls::sys_exit_lseek /tid > 20000/ { @signed[args->__syscall_nr] = quantize(args->ret); }
	syscall:::entry /tid > 20000/ { @least[pid, probefunc] = min(tid); }
	syscall::lseek:entry /tid > 20000/ { @threads = lquantize(tid, 5, 70000, 1000); }
	fbt::ksys_lseek:entry, fbt::mem_lseek:entry /tid > 20000/ { @fbt[pid, probefunc] = sum(arg1); }
	fbt::do_exit:entry /execname == "seek32"/ { self->t = timestamp; }
	fbt::exit_files:entry /self->t/ { @exits["timed exits"] = count(); self->t = 0; }' -Z
check 'strings that are keyed on as text agree, and so do signed keys and kprobes' paths_agree
check 'a timer lasts through the exit of its thread' grep -Eq 'timed exits +6$' kernel.out

echo 0 > $TRACEFS/tracing_on
run -x pushdown=require -c "$SEEKS threads 50" -qn '
	syscall::lseek:entry /pid == $target/ { @ = count(); }'
echo 1 > $TRACEFS/tracing_on
expect_output 'a chain of events works while the top level is stopped' 200
done_testing
