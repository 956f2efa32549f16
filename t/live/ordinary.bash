#!/usr/bin/env bash
# Sourced in place of tools.bash: ordinary programs, with their answers.
#
# Each case lists the features that it needs. Under `-x without=` one of those, it must be refused with
# that feature's CONFIG option. Under any other, and with no feature left out, it must give its answer.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "${BASH_SOURCE[0]}")/tools.bash"

declare -A REFUSALS=([hist]=CONFIG_HIST_TRIGGERS [eprobe]=CONFIG_PROBE_EVENTS
	[kprobe]=CONFIG_KPROBE_EVENTS [btf]=CONFIG_DEBUG_INFO_BTF [perf]=CONFIG_PERF_EVENTS)
MARK='syscall::lseek:entry /arg0 == 777/'
WORKLOADS=$BUILD/workloads

# What a program needs if it can use an event probe or a kprobe: nothing, or else the kprobe. Some
# kernels' event probes cannot follow a pointer to text.
either_probe='' either_for_text=''
grep -q 'e\[:\[<group>' $TRACEFS/README || either_probe=kprobe
"$DTRACEFS" --explain -n 'syscall::openat:entry { trace(copyinstr(arg1)); }' > stdout
grep -q ' e:.* syscalls.sys_enter_openat ' stdout || either_for_text=kprobe

# judge NAME NEEDS ANSWER
judge() {
	if [[ -n $without && " $2 " == *" $without "* ]]; then
		expect_error "$1: refused without $without" "${REFUSALS[$without]}"
	else
		expect_output "$1${without:+, without $without}" "$3"
	fi
}

# program NAME NEEDS COMMAND PROGRAM ANSWER [FLAG]...
program() {
	run "${flags[@]}" "${@:6}" -c "$3" -qn "$4"
	judge "$1" "$2" "$5"
}

# tool NAME NEEDS AWK_PROGRAM ANSWER: after `during`.
tool() {
	extract "$1" "$3"
	judge "$1" "$2" "$4"
}

system_calls() {
	program 'a count of calls' '' "$TASKS threads 50" "$MARK"' { @[execname] = count(); }' 'tasks 200'
	program 'a wildcard' '' "$TASKS migrate 20" \
		'syscall:::entry /pid == $target && (probefunc == "lseek" || probefunc == "sched_setaffinity")/ {
			@[probefunc] = count(); }' $'lseek 20\nsched_setaffinity 21'
	program 'a distribution' '' "$TASKS marks 3" "$MARK"' { @ = quantize(arg1); }' '
		value ------------- Distribution ------------- count
		0 | 0
		1 |@@@@@@@@@@@@@ 1
		2 |@@@@@@@@@@@@@@@@@@@@@@@@@@@ 2
		4 | 0'
	if has 'a sum in the kernel' 'hist triggers'; then
		program 'a sum in the kernel' 'hist' "$TASKS marks 30" "$MARK"' { @ = sum(arg1); }' 465 -x pushdown=require
	fi
	program 'latency and errno' '' "$TASKS marks 30" "$MARK"' { self->t = timestamp; }
		syscall::lseek:return /self->t/ { @[arg0, errno, timestamp > self->t] = count(); self->t = 0; }' '-1 9 1 30'
	program 'a path' "$either_for_text" 'head -c0 /etc/passwd' \
		'syscall::openat:entry /pid == $target/ { printf("%s\n", copyinstr(arg1)); }' \
		$'/etc/ld.so.cache\n'"$LIBC"$'\n/etc/passwd'
	program 'a pointer is whole beside its string' "$either_for_text" "$POINTERS paths" \
		'syscall::openat:entry /arg0 == 777 && !seen++/ { printf("%s %d\n", copyinstr(arg1), arg1 >> 4 * sizeof(long) > 0); }' \
		'first 1'
	program "a read's buffer" "$either_for_text" "$POINTERS buffers" 'syscall::read:entry /arg0 == 777/ { self->p = arg1; }
		syscall::read:return /self->p/ { printf("%s\n", stringof(copyin(self->p, arg0))); self->p = 0; }' \
		$'alpha\nbe\ngamma delta'
	has 'a 32-bit process' '32-bit programs' && program 'a 32-bit process' '' "sh -c '$WORKLOADS/calls32; :'" \
		'syscall::getppid:entry /execname == "calls32"/ { @ = count(); }' 7
}

processes() {
	program 'execs, with their arguments' 'kprobe' "$TASKS spawn 2" \
		'proc:::exec-success /ppid == $target/ { printf("%s\n", curpsinfo->pr_psargs); }' \
		$'brief mark 1 two words\nbrief mark 2 two words'
	program 'forks and exits' '' "$TASKS spawn 3" \
		'proc:::create, proc:::exit /progenyof($target)/ { @[probename] = count(); }' $'create 3\nexit 4'
	program 'signals' '' "$TASKS life-cycle" \
		'proc:::signal-send /pid == $target && args[2] == SIGUSR1/ { trace(args[1]->pr_pid == pid); }' 1
	program 'credentials' 'kprobe' "$TASKS credentials" "$MARK"' { printf("%d %d\n", uid, gid); }' $'0 0\n1234 99\n1234 99'
	program 'sleeps' '' "$TASKS sleep-then-spin 3" "$MARK"' { phase = arg1; }
		sched:::sleep /pid == $target && phase == 1/ { @ = count(); }' 3
	has curthread types && program 'curthread' "btf $either_probe" "$TASKS mark 1" "$MARK"' { printf("%s %d\n", curthread->comm, curthread->pid == tid); }' \
		'tasks 1'
	program 'fds[] and cwd' 'kprobe' 'dd if=/dev/zero of=/dev/null bs=7 count=5 status=none' \
		'syscall::read:entry /pid == $target && arg2 == 7/ { @[fds[arg0].fi_pathname, cwd] = count(); }' "/dev/zero $PWD 5"
}

kernel_events() {
	program 'a tracepoint' '' "$TASKS renames 2" \
		'sdt:task::task_rename /args->oldcomm == "tasks"/ { trace(args->newcomm); }' '[x]{y}'
	program 'a function and its result' 'kprobe' 'dd if=/dev/zero of=/dev/null bs=7 count=5 status=none' \
		'fbt::vfs_read:entry /pid == $target && arg2 == 7/ { self->in = 1; }
		fbt::vfs_read:return /self->in/ { @ = sum(arg1); self->in = 0; }' 35
	has 'typed arguments' types && program 'typed arguments' 'btf kprobe' 'dd if=/dev/zero of=/dev/null bs=7 count=1 status=none' \
		'fbt::vfs_read:entry /pid == $target && args[2] == 7/ { trace(stringof(args[0]->f_path.dentry->d_name.name)); }' zero
	program 'a kernel stack' 'kprobe' 'dd if=/dev/zero of=/dev/null bs=7 count=5 status=none' \
		'fbt::vfs_read:entry /pid == $target && arg2 == 7/ { @[func(caller), stackdepth > 1] = count(); }' \
		"vmlinux\`$(caller_of_vfs_read) 1 5"
	program 'disk requests' '' "$CHORES disk" \
		'io:::start /pid == $target/ { @[args[1]->dev_statname, args[0]->b_flags & B_READ ? "R" : "W"] = sum(args[0]->b_bcount); }' \
		$'vda R 4096\nvda W 32768'
	program 'TCP states' '' "$WORKLOADS/network ipv4" 'tcp:::state-change /args[3]->tcps_lport == 7104/ {
		printf("%s %s\n", args[3]->tcps_raddr, tcp_state_string[args[3]->tcps_state]); }' \
		$'127.0.0.2 state-syn-sent\n127.0.0.2 state-closed'
	program 'TCP connections' 'kprobe' "$WORKLOADS/network ipv4" \
		'tcp:::accept-established /args[4]->tcp_dport < 7003/ { printf("%s %d\n", args[2]->ip_saddr, args[4]->tcp_dport); }' \
		'127.0.0.1 7001'
}

applications() {
	program 'a function of a program' 'perf' "$WORKLOADS/functions" \
		'pid$target::eight:entry { printf("%d %d\n", arg0, (long)arg7); } pid$target::eight:return { trace(arg1); }' $'1 -8\n20'
	program 'a static probe' 'perf' "$WORKLOADS/shop" \
		'shop$target:::order-placed { printf("%d %s\n", arg0, copyinstr(arg1)); }' $'1 tea\n3 tea'
	program 'a user stack' 'perf' "$WORKLOADS/stacks calls" \
		'syscall::getppid:entry /pid == $target/ { @[ufunc(ucaller), ustackdepth > 21] = count(); }' 'stacks`compare 1 5'
	program 'a profile' 'perf' "$WORKLOADS/stacks spin" 'profile-97 /pid == $target && arg1/ { @[ufunc(arg1)] = count(); }
		END { trunc(@, 1); printa("%A\n", @); }' 'stacks`spin'
}

toolkit() {
	watch execsnoop "${flags[@]}" -c chores
	watch opensnoop "${flags[@]}" -xn chores
	watch syscount "${flags[@]}" -cv
	watch runqlat "${flags[@]}" -n chores 9999
	watch iosnoop "${flags[@]}" -d vda
	during bash -c '"$0" disk; exec "$0" files' "$CHORES"
	tool execsnoop 'kprobe' 'NR > 1 && NF { print $(NF - 1), $NF }' "$CHORES disk"$'\n'"$CHORES files"
	tool opensnoop 'kprobe' 'NR > 1 && NF { print $3, $4, $5 }' "$(printf 'chores -1 missing\n%.0s' 1 2 3)"
	tool syscount '' '$1 == worker && $2 == "getpgid" { print $3 }' "$(by_machine 40 41 40 41)" # 1 for getpgrp()
	tool runqlat '' "$(total_from 0) END { print (total > 0) }" 1
	tool iosnoop 'kprobe' '$NF == "<none>" { n[$3] += $5 } END { print n["R"], n["W"] }' '4096 32768'
}

# check_ordinary_programs FEATURE: as if the kernel lacked that, unless it is empty.
check_ordinary_programs() {
	local without=$1 flags=()
	[ -z "$without" ] || flags=(-x "without=$without")
	system_calls
	processes
	kernel_events
	applications
	toolkit
}
