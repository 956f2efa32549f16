#!/usr/bin/env bash
# System calls that are easy to misname, miscount or miss; and a replay in another view than its run's.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

ODD=$BUILD/workloads/odd_calls

for pushdown in auto off; do
	run -x pushdown=$pushdown -qc "$ODD aliases" -n '
		syscall::send*:entry, syscall::umount*:entry /pid == $target/ { @globs[probefunc] = count(); }
		syscall::sendfile64:entry, syscall::umount:entry /pid == $target/ { @aliases = count(); }
		syscall::sendfile:entry, syscall::sendfile64:entry /pid == $target/ { @both = count(); }'
	expect_output "a call with two names fires once (pushdown $pushdown)" $'umount2 3\n'"$(by_machine sendfile sendfile sendfile64)"$' 7\n10\n7'
done

OPENS='syscall::open:entry /pid == $target && arg1 & O_CREAT/ { printf("%o %o\n", arg1, arg2); }'
FLAGS=$'101 640\n102 604\n301 600'
needing 'call openat2'
run_recorded -q -c "$ODD open-how" -n "$OPENS"
expect_output 'openat2 has its flags and mode, also from an untouched page' "$FLAGS"
needing 'call openat2'
run -qc "$ODD open-how" -n 'syscall::open:entry /pid == $target && arg1 & O_CREAT/ { @[arg2] = count(); }'
expect_output 'and is counted with them' $'384 1\n388 1\n416 1'

FORKS='syscall::fork:entry /progenyof($target)/ { @entries = count(); }
	syscall::fork:return /progenyof($target)/ { @returns[errno, arg0 == 0] = count(); }'
FORKED=$'3\n22 0 1\n0 0 2\n0 1 2'
needing 'call clone3'
run -qc "$ODD clones" -n "$FORKS"
expect_output 'a clone is a fork if it makes a process or tries to, and returns in both' "$FORKED"

run -qc "sh -c '$ODD clones; $ODD aliases; $ODD open-how'" --record all.dat -n 'syscall::: /progenyof($target)/ { n++; }'
run -qc "sh -c '$ODD clones; $ODD aliases; $ODD open-how'" -n "$FORKS"
mv stdout live
needing 'call clone3'
run -q --replay all.dat -n "$FORKS"
expect_output 'a recording of all calls has the forks that a live run has' "$(< live)"
run -q --replay all.dat -n 'syscall::sendfile64:entry { @ = count(); }'
expect_output 'and a call under its other name' 7
needing 'call openat2'
run -q --replay all.dat -n 'syscall::open64:entry /execname == "odd_calls" && arg1 & O_CREAT/ { printf("%o %o\n", arg1, arg2); }'
check 'and the arguments of open, but for those that were not read' diff -u - <(grep -h . stdout stderr) <<- END
	101 640
	301 600
	dtracefs: 1 drop (the flags of a call of openat2 are in memory that was not copied)
END
needing 'call openat2'
run -q --replay recording.dat -n 'syscall:::entry { @[probefunc] = count(); }'
expect_error 'nothing leads back from the classic view' 'classic view.*does not keep openat2? apart from open'
run -qc true --record one.dat -n 'syscall::openat:entry { n++; }'
run -q --replay one.dat -n 'syscall::open:entry'
expect_error 'a classic probe needs all of its calls' 'syscall::open:entry stands for open.* too'

if has 'execs to and from 32 bits' '32-bit programs'; then
	run -qc "sh -c '$BUILD/workloads/exec32; :'" -n '
		syscall::execve:return /progenyof($target) && pid != $target/ { printf("%s %d\n", execname, arg0); }
		syscall::fork:return /execname == "exec32"/ { @[arg0 == 0] = count(); }
		syscall::listxattr:return /progenyof($target)/ { printf("listxattr\n"); }'
	expect_output "each exec to or from 32 bits returns once, and so does a 32-bit fork's child" \
		$'exec32 0\ntrue 0\n0 1\n1 1'
fi

if [ "$HOSTTYPE" = x86_64 ]; then
	for calls in '' '[lr][se][ea][ed][kv]'; do
		needing '32-bit programs' 'function __traceiter_sys_enter'
		run -qc "$ODD int-0x80 2" -n "syscall::$calls:"' /pid == $target && (probefunc == "lseek" || probefunc == "readv")/ {
				printf("%s %s %d\n", probefunc, probename, arg0);
			}'
		expect_output "int \$0x80 has the 32-bit name and arguments (syscall::$calls:)" \
			"$(printf 'lseek entry 777\nlseek return -1\nreadv entry 778\nreadv return -1\n%.0s' 1 2)"
	done
	needing '32-bit programs' 'function __traceiter_sys_enter'
	run -qc "$ODD int-0x80 300" -n 'syscall:::return /pid == $target && errno == EBADF/ { n[probefunc]++; }
		END { printf("%d %d\n", n["lseek"], n["readv"]); }'
	expect_output 'also where only some returns are traced' '300 300'
fi

run -qc "$ODD renamed-thread" -n 'syscall::openat:return /pid == $target && errno/ {
		printf("%s %s\n", execname, curpsinfo->pr_fname);
	}'
expect_output "pr_fname is the process's name" 'renamed odd_calls'
needing curthread
run -qc "$ODD renamed-thread" -n 'syscall::openat:return /pid == $target && errno/ { trace(xlate<psinfo_t *>(curthread)->pr_fname); }'
expect_output "so is a task's" odd_calls

LONG=$(printf 'x%.0s' {1..600})
for size in 256 1024; do
	run -x strsize=$size -qc "sh -c '/bin/true $LONG; :'" -n 'proc:::exec-success /execname == "true"/ {
			printf("%d %s\n", strlen(curpsinfo->pr_psargs), substr(curpsinfo->pr_psargs, -4));
		}'
	expect_output "arguments that are cut end in a mark (strsize $size)" "$((size < 512 ? size - 1 : 512)) x..."
done

done_testing
