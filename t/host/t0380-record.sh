#!/usr/bin/env bash
# --record of programs that need no kernel, and other questions to the kept recordings.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib.sh"

files=$TESTS/recordings/version-1/files.dat
stacks=$TESTS/recordings/version-1/stacks.dat

program='BEGIN { printf("%d %d %d %s %Y %d %s\n", $pid, $target, ppid, execname, walltimestamp, rand(), cwd); }
	tick-10ms { printf("%d %d\n", timestamp, vtimestamp); @[tid] = count(); }
	tick-20ms /++n == 3/ { exit(3); }
	END { printf("%d\n", timestamp); }'
TZ=JST-9 run --record run.dat -n "$program" -c 'sleep 600'
mv stdout live.out
mkdir elsewhere
(cd elsewhere && run --replay ../run.dat -n "$program" && echo "$status" > status)
check 'a replay prints the same bytes' cmp live.out elsewhere/stdout
check 'and ends with the same status' grep -qx 3 elsewhere/status
check 'trace-cmd opens the file' trace-cmd report -i run.dat

umask 0
: > old.dat
ln old.dat held.dat
: > linked.dat
ln -s linked.dat link.dat
for name in new old link; do
	run --record $name.dat -n 'BEGIN { exit(0); }'
done
check 'only its owner can read a recording' test "$(stat -Lc %a {new,old,link}.dat | xargs)" = '600 600 600'
check 'whoever held the old file does not see the new one' test ! -s held.dat

run --replay - -qn 'tick-30ms { printf("%s\n", execname); }' < <(cat run.dat)
check "another script's ticks follow the recording's clock" grep -qx dtracefs stdout

run --record exits.dat -n 'BEGIN {}' -c true
mv stderr live.err
run --replay exits.dat -n 'BEGIN {}'
check 'a notice is given again' cmp live.err stderr

: > stdout
"$DTRACEFS" --record killed.dat -qn 'tick-5ms { printf("%d\n", ++n); }' > stdout &
until grep -qx 20 stdout || ! kill -0 $!; do sleep 0.05; done
{ kill -KILL $! && wait $!; } 2> /dev/null
mv stdout live.out
run --replay killed.dat -qn 'tick-5ms { printf("%d\n", ++n); }'
expect_error 'the file of a killed run says that it is unfinished' 'unfinished, and ends at byte'
check 'and has all that was printed' cmp -n "$(wc -c < live.out)" live.out stdout

status=0
(ulimit -f 4 && exec "$DTRACEFS" --record full.dat -qn 'tick-1ms { n++; } END { trace(n > 0); }') \
	> stdout 2> stderr || status=$?
expect_error 'a file that cannot grow ends the run' 'cannot write to full.dat: File too large'
run --replay full.dat -qn 'BEGIN { printf("%s\n", execname); }'
check 'and keeps what was written' grep -qx dtracefs stdout

run --record /dev/full -n 'BEGIN { trace("begun"); exit(0); }'
expect_error 'a disk that is full already' 'No space left'
run --record missing/run.dat -n 'BEGIN { exit(0); }'
expect_error 'a missing folder' 'cannot record to missing/run.dat'
cp run.dat before.dat
run --record run.dat -n 'BEGIN { mistake }'
check 'a script that does not compile leaves the file alone' cmp before.dat run.dat
run --record copy.dat --replay run.dat -n BEGIN
expect_error 'a replay is not recorded' 'cannot go with --record' 2

run --replay "$files" -qn 'syscall::read:return { @[execname, pid == $target] = sum(arg0); }
	syscall::openat:entry /strstr(copyinstr(arg1), "pass") != NULL/ { printf("%s %d\n", cwd, uid); }'
expect_output 'another script asks about the same firings' '/var/tmp 0
cat 1 2133'
expect_message 'and is told that the first one chose among them' 'pushdown=off'

run --replay "$files" -qn 'syscall::read:entry { @[fds[arg0].fi_pathname] = count(); }'
expect_output 'the file table answers what the first one did not ask' '/usr/lib/x86_64-linux-gnu/libc.so.6 1
/etc/passwd 2'

run --replay "$files" -qn 'proc:::lwp-exit /pid == $target/ { printf("%s\n", execname); }'
expect_output "the kernel's records serve other providers" cat

run --replay "$stacks" -qn 'fbt::vfs_read:entry /arg2 == 100/ { @[args[2], stackdepth > 3] = count(); }
	sdt:::sched_process_exit { printf("%d\n", args->pid == $target); }
	pid$target:libc:write:entry { @fd[arg0] = count(); }'
expect_output 'arguments that nobody read are there, with their types' '1
100 1 3
1 3'

refuses() {
	run --replay "$1" -n "$3"
	expect_error "$2 is refused" "$4"
}
refuses "$files" 'a probe that was not on' 'syscall::write:entry' 'lacks syscall::write:entry'
refuses "$files" 'memory that was not copied' 'syscall::read:entry { trace(copyinstr(arg1)); }' \
	'lacks this memory at syscall:vmlinux:read:entry'
refuses "$files" 'a stack' 'syscall::read:entry { stack(); }' 'lacks the kernel stack'
refuses "$files" 'a table that was not kept' 'syscall::read:entry { trace(vtimestamp); }' \
	'lacks this value'
refuses "$files" 'a kernel variable' 'BEGIN { trace(`jiffies); }' 'only the kernel.s types and names'
refuses "$stacks" 'a member that was not copied' 'fbt::vfs_read:entry { trace(args[0]->f_pos); }' \
	'run this one with --record'

size=$(wc -c < "$files")
survives() {
	run --replay "$1" -s "${files%.dat}.d"
	[ "$status" = 1 ] && grep -qE 'damaged|unfinished|not a trace.dat' stderr
}
every_cut_fails() {
	local length
	for ((length = 1; length < size; length += 997)); do
		head -c $length "$files" > cut.dat
		survives cut.dat || { echo "cut at $length" && return 1; }
	done
}
check 'a cut anywhere is an error' every_cut_fails

mkdir sysroot
mangled_runs_end() {
	local seed recording
	for ((seed = 1; seed <= ${MANGLED_RUNS:-40}; seed++)); do
		for recording in "$files" "$stacks" "$TESTS/recordings/version-2/stream.dat"; do
			"$BUILD/helpers/mangle_recording" "$seed" "$recording" > mangled.dat
			run --replay mangled.dat -s "${recording%.dat}.d" --sysroot sysroot
			if [ "$status" -gt 1 ] || grep -qE 'Sanitizer|runtime error' stderr; then
				echo "seed $seed of $recording" && return 1
			fi
		done
	done
}
check 'blocks that have good checksums and wrong contents do no harm' mangled_runs_end

"$BUILD/helpers/mangle_recording" 0 "$files" > mangled.dat
run --replay mangled.dat -s "${files%.dat}.d"
check 'a corrupt block is named' failed_with 1 'cannot read the block at byte [0-9]+ of'

# The version follows this word.
offset=$(grep -abo dtracefs "$files" | head -n 1 | cut -d: -f1)
cp "$files" later.dat
printf '\143' | dd of=later.dat bs=1 seek=$((offset + 9)) conv=notrunc status=none
run --replay later.dat -n BEGIN
expect_error 'a later version is refused' 'version 99 recording, from a later dtracefs'

done_testing
