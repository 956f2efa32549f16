#!/usr/bin/env bash
# The syscall provider: results, the classic view, and 32-bit processes.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

CALLS32=$BUILD/workloads/calls32
CLONES=$'\nclone3\nclone3\nclone3\nclone3'

run -qn 'syscall::openat:return /pid == $target/ { printf("%d %d %d\n", arg0, arg1, errno); }' \
	-c 'sh -c "exec 2>&- < /no/such/file"'
expect_output 'a failed call returns -1 and sets errno' $'3 3 0\n3 3 0\n-1 -1 2'

run_recorded -qn 'syscall::open:entry, syscall::open64:entry /execname == "head"/ {
		printf("open %s %s\n", probefunc, copyinstr(arg0));
	}
	syscall:::entry /progenyof($target) && (probefunc == "fork" || probefunc == "exece" || probefunc == "clone3")/ {
		printf("call %s\n", probefunc);
	}
	syscall::fork:return /progenyof($target)/ { @[arg0 == 0] = count(); }
	END { printa("fork %d %@d\n", @); }' \
	-c "bash -c 'head -c0 /etc/passwd; exec $TASKS threads 0'"
expect_lines 'openat is open, once, with the path first' open \
	$'open /etc/ld.so.cache\nopen '"$LIBC"$'\nopen /etc/passwd'
expect_lines 'a clone is fork only if it makes a process' call \
	$'fork\nexece\nexece'"$(by_machine "$CLONES" '' '' "$CLONES")" # Debian 12's glibc calls clone on Arm
expect_lines 'fork returns in both processes' fork $'0 1\n1 1'

run -x syscallnames=linux -qn 'syscall::open*:entry /pid == $target/ { @[probefunc] = count(); }' -c true
expect_output 'the Linux view can be chosen' 'openat 2'
run -qn 'syscall::open*:entry /0/ { } syscall::openat*:entry /pid == $target/ { @[probefunc] = count(); }' -c true
expect_output 'and a modern name with a star chooses it' 'openat 2'

if has '32-bit processes' '32-bit programs'; then
	for without in perf kprobe; do
		run -x without=$without -qn 'syscall:::entry /execname == "calls32"/ { @[probefunc] = count(); }' \
			-c "sh -c '$CALLS32; :'"
		expect_output "a wildcard names a 32-bit process's calls (without $without)" $'exit 1\nopen 1\ngetppid 7'
	done

	run -qn 'syscall::getppid:, syscall::semget: /execname == "calls32"/ { @[probefunc, probename] = count(); }
		syscall::open:entry /execname == "calls32"/ { printf("%s\n", copyinstr(arg0)); }
		syscall::open:return /execname == "calls32"/ { printf("%d %d\n", arg0, errno); }' -c "sh -c '$CALLS32; :'"
	expect_output 'named probes see a 32-bit process' $'thirty-two\n-1 2\ngetppid entry 7\ngetppid return 7'

	RENAMED='_llseek _newselect clock_gettime64 fcntl futex getuid getuid32 stat64 ugetrlimit uname'
	kernel_has 'Linux 5.1' || RENAMED=${RENAMED/ clock_gettime64/}
	# shellcheck disable=SC2086 # a list
	run -x syscallnames=linux -qn "$(printf 'syscall::%s:, ' $RENAMED)"'syscall::getpid: /execname == "names32"/ {
			@[probefunc] = count();
		}' -c "sh -c '$BUILD/workloads/names32; :'"
	expect_output 'whatever the names of their handlers' "${RENAMED// / 2$'\n'} 2"
fi

# With no eprobe, a clause that reads memory is on the call's handler.
if [ "$HOSTTYPE" = x86_64 ]; then
	for without in perf eprobe; do
		needing '32-bit programs' curthread
		run -x without=$without -qn 'syscall::getppid:, syscall::execve*:return, syscall::rt_sigreturn:return
			/progenyof($target) && (execname != "calls32" || probefunc == "getppid")/ {
				@[curthread->comm, probefunc, probename, errno] = count();
			}' \
			-c "sh -c '$CALLS32; exec $TASKS exec-at'"
		expect_output "each call fires once, under the name that its event has (without $without)" '
			sh getppid entry 0 1
			sh getppid return 0 1
			tasks execve return 0 1
			tasks execveat return 2 1
			true execve return 0 1
			calls32 getppid entry 0 7
			calls32 getppid return 0 7'
	done

	needing curthread
	run -x without=eprobe -qn 'syscall::clone:return /progenyof($target)/ { @[curthread->pid == tid, !arg0] = count(); }' \
		-c "sh -c '$TASKS life-cycle; :'"
	expect_output "a new thread's return passes no handler, and fires too" $'1 0 2\n1 1 2'
fi

if has 'a wildcard has curthread with no eprobe' types; then
	run -x without=eprobe -qn 'syscall::: /pid == $target && probefunc == "lseek"/ { @[curthread->comm] = count(); }' \
		-c "$TASKS marks 30"
	expect_output 'a wildcard has curthread with no eprobe' 'tasks 60'
fi

if [ "$HOSTTYPE" != arm ] && has 'where its memory cannot be copied, the cause is named' '32-bit programs'; then
	run -x without=kprobe -qn 'syscall::open:entry /execname == "calls32"/ { trace(copyinstr(arg0)); }' \
		-c "sh -c '$CALLS32; :'"
	check 'where its memory cannot be copied, the cause is named' grep -qE '(is not copied|nor by a kprobe).*CONFIG_KPROBE_EVENTS' stderr
fi

if [ "$HOSTTYPE" = aarch64 ]; then
	run -qn 'syscall::execve:return, syscall::fcntl64:return /execname == "calls32"/ { @[probefunc] = count(); }' \
		-c "sh -c '$CALLS32; :'"
	expect_output 'an exec into a 32-bit program returns as an exec' 'execve 1'
fi

done_testing
