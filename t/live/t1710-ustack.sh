#!/usr/bin/env bash
# User stacks and symbols at kernel probes.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
far_from_the_top
cp "$BUILD/workloads/stacks" .

# Leaves out offsets and libc's inner frames, and counts a frame's repeats.
simplify() {
	squeeze < stdout | sed -E 's/\+0x[0-9a-f]+$//; /^libc.so.6`(_|msort|qsort)|^.vdso.`.*sigreturn/d' | uniq -c |
		sed 's/^ *1 //' > simple
	mv simple stdout
}

OPENED='libc.so.6`open
stacks`compare
entry stacks`compare
return stacks`compare
tracepoint stacks'
# In those C libraries, open() calls another function to make the system call.
OPENED_ON_ARM='libc.so.6`open64
entry libc.so.6`open64
return libc.so.6`open64
tracepoint libc.so.6'
OPENED_ON_RISCV='entry libc.so.6`__syscall_cancel
return libc.so.6`__syscall_cancel
tracepoint libc.so.6'

# On arm64 a frame has its return address at the near end, so the cut comes one frame later.
# The shell's child starts after tracing has, and is gone before anything is printed.
run_recorded -c 'sh -c "./stacks calls; true"' -qs /dev/stdin <<'EOF'
syscall::getppid:entry /execname == "stacks"/ { @calls[ustack()] = count(); }
syscall::openat:entry /execname == "stacks" && copyinstr(arg1) == "/no/such/file"/
{ self->open = 1; printf("path %d", ustackdepth > 25); ustack(2); }
#pragma D option anydefs
fbt::do_filp_open:entry, fbt::do_filp_open:return, fbt::do_file_open:entry, fbt::do_file_open:return /self->open/
{ printf("%s %A\n", probename, ufunc(ucaller)); }
sdt:raw_syscalls::sys_exit /self->open/
{ printf("tracepoint %A\n", umod(ucaller)); self->open = 0; }
syscall::getpgid:return /execname == "stacks"/ { printf("signal"); ustack(); }
syscall::getuid*:entry /execname == "stacks"/ { printf("cut"); ustack(); }
END { printa("calls %@d%k", @calls); }
EOF
simplify
expect_output 'stacks are whole, through libc and signals, or marked' "path 1
$(by_machine "$OPENED" "$OPENED" "$OPENED_ON_ARM" "$OPENED_ON_RISCV")"'
signal
libc.so.6`getpgid
stacks`handle
libc.so.6`raise
stacks`main
stacks`_start
cut
libc.so.6`getuid
stacks`large'"$(by_machine '' $'\nstacks`main' '' '')"'
...
calls 5
libc.so.6`getppid
stacks`compare
21 stacks`descend
stacks`main
stacks`_start'

# The program and its map are in a /tmp that only it can see.
run -x ustackbytes=32k -qn 'syscall::getuid*:entry /execname == "hidden"/ { @[ustack(3)] = count(); }
	syscall::getsid:entry /execname == "hidden"/ { jstack(2); victim = pid; }
	syscall::'"$PAUSE"':entry /pid == victim/ { printa("%k", @); trunc(@); exit(0); }' \
	-c 'unshare -m sh -c "mount -t tmpfs none /tmp && cp stacks /tmp/hidden &&
		/tmp/hidden calls; exec /tmp/hidden jit"'
simplify
caller='\.\.\.'
! walks_generated_code 'the caller of generated code' || caller='hidden`generate'
check 'generated code is named, in another mount namespace' grep -zq '\[jit\]`Generated::method.'"$caller" stdout
check 'a larger copy reaches further' test "$(tail -n 3 stdout | grep -cE '^(libc.so.6`getuid|hidden`)')" = 3

if walks_generated_code 'the files of two containers'; then
	# Each tmpfs numbers its files from the start, so these two have one path and one inode number.
	objcopy --redefine-sym generate=renamed stacks other
	cat > twins.sh <<'EOF'
for program in stacks other; do
	unshare -m sh -c "mount -t tmpfs none /tmp && cp $program /tmp/twin && exec /tmp/twin jit"
done
EOF
	run -wc 'sh twins.sh' -qn 'syscall::getsid:entry /execname == "twin"/ { printf("%A\n", ufunc(ucaller)); }
		syscall::'"$PAUSE"':entry /execname == "twin"/ { raise(SIGKILL); }'
	expect_output 'the files of two containers are told apart' 'twin`generate
	twin`renamed'
fi

if has 'a 32-bit stack' '32-bit programs'; then
	run -c "$BUILD/workloads/frames32" -qn 'syscall::getppid:entry /pid == $target/ { ustack(3); }'
	simplify
	expect_output 'a 32-bit stack' 'frames32`inner
frames32`middle
frames32`_start'
fi

run -x without=perf -n 'syscall::getpid:entry { ustack(); }'
expect_error 'without perf, the option is named' CONFIG_PERF_EVENTS
done_testing
