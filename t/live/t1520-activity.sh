#!/usr/bin/env bash
# The vminfo, sysinfo and lockstat providers, and curthread at those that are tracepoints.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

needing 'a vfs_readv that is not inlined'
run_recorded -qn 'syscall::lseek:entry /arg0 == 777/ { self->part = arg1; }
	sysinfo:::sysread, sysinfo:::syswrite, sysinfo:::readch, sysinfo:::writech /self->part == 1/ { @["io", probename] = sum(arg0); }
	sysinfo:::sys*fork, sysinfo:::nthreads /self->part == 2/ { @["spawn", probename] = sum(arg0); }
	sysinfo:::sysexec /ppid == $target/ { @["spawn", probename] = sum(arg0); }
	vminfo:::maj_fault, vminfo:::pgin, vminfo:::pgpgin, vminfo:::pgpgout /self->part == 3/ { @["disk", probename] = sum(arg0); }
	vminfo:::as_fault /self->part == 4/ { @["touch", probename] = sum(arg0); }
	vminfo:::pgout /self->part == 3/ { @seen[probename] = max(arg0); }
	sysinfo:::xcalls /self->part == 5/ { @seen[probename] = max(arg0); }
	sysinfo:::pswitch, sysinfo:::inv_swtch, sysinfo:::idlethread { total[probename] += arg0; }
	sched:::off-cpu { switches++; idles += args[0]->pr_lwpid == 0; }
	sched:::preempt { preemptions++; }
	END {
		setopt("aggsortkey");
		printa("%s %s %@d\n", @);
		printa("seen %s %@d\n", @seen);
		printf("switches %d %d %d\n", switches && total["pswitch"] == switches, idles && total["idlethread"] == idles,
		    preemptions && total["inv_swtch"] == preemptions);
	}' -c "$BUILD/workloads/activity count 300"
expect_lines 'reads and writes have their counts and sizes' io $'readch 170\nsysread 4\nsyswrite 3\nwritech 170'
expect_lines 'fork, vfork and exec are told apart' spawn $'nthreads 3\nsysexec 1\nsysfork 2\nsysvfork 1'
expect_lines 'pages come from a disk and go back' disk $'maj_fault 16\npgin 16\npgpgin 16\npgpgout 16'
expect_lines 'faults agree with getrusage' 'touch as_fault' "$(sed -n 's/^faults //p' stdout)"
expect_lines 'cross-calls and page-outs count one each' seen $'pgout 1\nxcalls 1'
expect_lines 'switches agree with the sched provider' switches '1 1 1'

run -qn 'sched:::off-cpu { left[cpu] = timestamp; }
	sched:::on-cpu /left[cpu]/ { @[timestamp > left[cpu]] = min(1); left[cpu] = 0; }' -c 'sleep 0.1'
expect_output 'every switch takes time, for a script that asks' '1 1'

# locks_taken KIND MARKS: each lock that was taken or released 37 times after one of those marks.
locks_taken() {
	run_recorded -qn 'syscall::lseek:entry /pid == $target && arg0 == 777/ { self->mark = arg1; }
		lockstat:::'"$1"' /'"$2"'/ {
			@[self->mark, probename, arg0, probename < "s" && probename > "r" ? arg1 : -1] = count();
		}
		lockstat:::adaptive-acquire-error /execname == "waiter"/ { printf("error %d\n", (int)arg1); }
		END { setopt("aggsortkey"); printa("%d %s %x %d %@d\n", @); }' -c "$BUILD/workloads/activity locks 37"
	awk '$1 == "error" { print } $5 == 37 { print $1, $2, $3 in locks ? locks[$3] : locks[$3] = "lock" ++n, $4 }' stdout > taken
	mv taken stdout
}

locks_taken 'adaptive-acquire, lockstat:::adaptive-release' 'self->mark == 1'
expect_output 'a mutex is acquired and released, and an interrupted wait is an error' '
	error -4
	1 adaptive-acquire lock1 -1
	1 adaptive-release lock1 -1'
if kernel_has 'function _raw_spin_unlock_irq'; then
	locks_taken 'spin-[ar]*, lockstat:::rw-[ar]*' 'self->mark > 1'
	check 'so is a spinlock' test "$(grep '^2 ' stdout | xargs)" = '2 spin-acquire lock1 -1 2 spin-release lock1 -1'
	check 'and an rwlock, from each side' test "$(grep '^[34] rw' stdout | xargs)" = \
		'3 rw-acquire lock2 0 3 rw-release lock2 0 4 rw-acquire lock2 1 4 rw-release lock2 1'
else
	run -n 'lockstat:::spin-release'
	expect_error 'a release that is inlined is refused' 'spin-release cannot fire: it needs a probe on _raw_spin_unlock'
fi

needs 'locks, and curthread' types

run_recorded -qn 'syscall::lseek:entry /arg0 == 777 && execname == "tasks"/ {
		printf("%d %d %d %d %d %d\n", curpsinfo->pr_pgid == pid, curpsinfo->pr_sid == pid, curpsinfo->pr_nlwp,
		    curlwpsinfo->pr_addr == (uintptr_t)curthread, curlwpsinfo->pr_onpro, curlwpsinfo->pr_flag);
		printf("%d %d %d\n", chip, lgrp, pset);
	}' -c "setsid -w taskset -c 1 $TASKS mark 1"
expect_output "the current thread's session and CPU are known" "1 1 1 1 1 0
	$(< /sys/devices/system/cpu/cpu1/topology/physical_package_id) 0 0"

cat > terminal.py <<'END'
import os, pty
pid, terminal = pty.fork()
if not pid:
    device = os.fstat(0).st_rdev
    os.write(os.open("device", os.O_WRONLY | os.O_CREAT), b"%d %d" % (os.major(device), os.minor(device)))
    os._exit(3)
os.waitpid(pid, 0)
END
run -qn 'syscall::exit_group:entry /ppid == $target && arg0 == 3/ {
		child = pid;
		printf("terminal %d %d\n", getmajor(curpsinfo->pr_ttydev), getminor(curpsinfo->pr_ttydev));
		printf("alive %d %d\n", curpsinfo->pr_nzomb, curpsinfo->pr_wstat);
	}
	fbt::release_task:entry /child && args[0]->pid == child/ {
		printf("zombie %d %d\n", xlate<psinfo_t>(args[0]).pr_nzomb, xlate<psinfo_t>(args[0]).pr_wstat);
	}
	syscall::wait4:entry /pid == $target && !once++/ { printf("none %d\n", curpsinfo->pr_ttydev == PRNODEV); }
	END { printf("null %d\n", xlate<psinfo_t>((struct task_struct *)NULL).pr_addr); }' -c 'setsid python3 terminal.py'
expect_lines "pr_ttydev is the terminal's number" terminal "$(< device)"
expect_lines 'or PRNODEV' none 1
expect_lines 'a living process has no status' alive '0 0'
expect_lines 'a zombie has that of wait()' zombie '1 768'
expect_lines 'no task has no address' null 0
run -n 'BEGIN { i = R_SP; trace(uregs[i]); }'
expect_error 'the index of uregs[] is a constant' D_PROTO_ARG

run -c "$BUILD/workloads/activity locks 37" -qn 'syscall::lseek:entry /pid == $target && arg0 == 777/ { self->mark = arg1; }
	fbt::mutex_lock:entry, fbt::mutex_unlock:entry /self->mark == 1/ {
		@[probefunc, mutex_owned(args[0]), mutex_owner(args[0]) == NULL, mutex_type_adaptive(args[0])] = count();
	}
	fbt::_raw_write_lock_irq:entry, fbt::_raw_write_unlock*:entry /self->mark == 3/ {
		@[probefunc, rw_read_held(args[0]), rw_write_held(args[0]), rw_iswriter(args[0])] = count();
	}
	fbt::_raw_read_unlock*:entry /self->mark == 4 && probefunc == "_raw_read_unlock"/ {
		@[probefunc, rw_read_held(args[0]), rw_write_held(args[0]), rw_iswriter(args[0])] = count();
	}'
check 'a mutex has its owner between lock and unlock' \
	test "$(grep mutex stdout | xargs)" = 'mutex_lock 0 1 1 37 mutex_unlock 1 0 1 37'
if has 'an rwlock has its side' 'function _raw_read_unlock'; then
	check 'an rwlock has its side' test "$(grep -c -E '(read_unlock +1 +0 +0|write_unlock_irq +0 +1 +1) +37$' stdout)" = 2
fi

# Where the kernel lists no variables, any lock will do, and curthread is checked alone.
TASKLIST='(uintptr_t)&`tasklist_lock' CPUS='`nr_cpu_ids'
has "a lock's address, and variables at a tracepoint" variables || TASKLIST=arg0 CPUS=2

# The workload holds each lock for 200 ms after the waiter has gone to sleep. Spinning takes
# luck, so the hammers go on until both kinds have been seen.
run_recorded -qn 'syscall::write:entry, syscall::pwrite64:entry { self->start = timestamp; }
	fbt::'"$(first_function pipe_write anon_pipe_write)"':entry { self->lock = &((struct pipe_inode_info *)args[0]->ki_filp->private_data)->mutex; }
	lockstat:::adaptive-block /execname == "piper" && args[0] == self->lock/ {
		printf("mutex %d %d\n", arg1 >= 200000000, arg1 <= timestamp - self->start);
	}
	lockstat:::adaptive-spin /execname == "piper" && args[0] == self->lock/ { printf("spin %d\n", arg1 > 0); }
	lockstat:::rw-block /execname == "writer" && arg1 >= 200000000/ {
		printf("semaphore %d %d\n", arg1 <= timestamp - self->start, args[2] == RW_WRITER);
	}
	lockstat:::spin-spin /execname == "hammer" && arg0 && arg1/ { spins++; }
	lockstat:::rw-spin /execname == "hammer" && arg0 == '"$TASKLIST"' && arg1 && arg2 == RW_WRITER/ { rw_spins++; }
	lockstat:::spin-spin, lockstat:::rw-spin /spins && rw_spins/ { exit(0); }
	END { printf("hammer %d %d\n", spins > 0, rw_spins > 0); }' -c "$BUILD/workloads/activity contend 2000000"
expect_lines 'a wait for a mutex has the lock and the time' mutex '1 1'
expect_lines 'its spinning is reported apart' spin 1
expect_lines 'a wait for a semaphore has the time and the side' semaphore '1 1'
expect_lines 'spinlocks and rwlocks are contended' hammer '1 1'

# The table of threads listens to the first three of these events too.
for flag in -q -xwithout=eprobe; do
	if [[ $flag != -q || $HOSTTYPE = riscv64 ]]; then
		given "a tracepoint has curthread ($flag)" 'the compiler has inlined the iterators' test "$HOSTTYPE" = x86_64 || continue
	fi
	run_recorded "$flag" -qn 'proc:::create, proc:::exec-success, proc:::lwp-exit
		/(probename == "create" ? pid : ppid) == $target/ {
			@[probename, curthread->pid == tid && curthread->comm == execname, '"$CPUS"'] = count();
		}
		sched:::off-cpu { @wrong = sum(curthread->pid != tid); }
		END { setopt("aggsortkey"); printa(@); printa(@wrong); }' -c "$TASKS spawn 3"
	expect_output "a tracepoint has curthread and the kernel's variables ($flag)" '
		create 1 2 3
		exec-success 1 2 3
		lwp-exit 1 2 3
		0'
	check 'with no error' test ! -s stderr
done

done_testing
