#!/usr/bin/env bash
# The fbt provider, and kernel stacks.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

# Elsewhere than on x86-64, ksys_lseek is inlined into the call's own function.
CALL=$(by_machine __x64_sys_ __arm64_sys_ sys_ __riscv_sys_)
FAMILY=$(by_machine ksys_ "$CALL")
INNER=$(by_machine ksys_lseek "$(first_function __fdget_pos fdget_pos)")
OPEN=$(first_function do_filp_open do_file_open)
FD=$(by_machine arg0 'args[0]->regs[0]' arg0 'args[0]->orig_a0')
OFFSET=$(by_machine 'args[1]' 'args[0]->regs[1]' 'args[1]' 'args[0]->a1')

# The compiler folds a call's functions into its handler unless 32-bit calls share them.
SHARED=('function do_sys_openat2')
[ "$HOSTTYPE" != x86_64 ] || SHARED+=('32-bit programs')

needing "${SHARED[@]}"
run_recorded -c true -qn 'fbt::'"$OPEN"':entry /pid == $target/ { @caller[func(caller), mod(caller), stackdepth > 2] = count(); @stack[stack(2)] = count(); }
	END { printa("caller %a %a %d %@d\n", @caller); }'
expect_lines 'caller is named by func and mod' caller 'vmlinux`do_sys_openat2 vmlinux 1 2'
check "a stack begins with the caller" \
	test "$(grep -oE '^ +vmlinux`[a-z_0-9]+' stdout | squeeze | paste -s -d ' ')" = 'vmlinux`do_sys_openat2 vmlinux`'"${CALL}openat"

if has 'typed arguments and results' types; then
	run_recorded -qn "fbt::${FAMILY}lseek:entry /$FD == 777/ { @sum = sum($OFFSET); self->in = 1; }
		fbt::${FAMILY}lseek:return /self->in/ { @result[args[1]] = count(); self->in = 0; }"'
		fbt::mmput:return /pid == $target && arg1 == 777/ { self->in = 0; }
		fbt::'"$OPEN"':entry /pid == $target/ { self->in_open = 1; }
		fbt::'"$OPEN"':return /self->in_open/ {
			printf("open %s\n", stringof(args[1]->f_path.dentry->d_name.name)); self->in_open = 0;
		}
		END { printa("sum %@d\n", @sum); printa("result %d %@d\n", @result); }' \
		-c "$TASKS marks 100"
	expect_lines 'arguments are typed' sum 5050
	expect_lines 'so is the result' result '-9 100'
	expect_lines 'chains are followed' open $'ld.so.cache\nlibc.so.6'
fi

needing 'function do_sys_openat2'
run -c true -qn 'fbt::'"$OPEN"':return /pid == $target/ { @[func(caller), stackdepth > 2] = count(); }'
expect_output 'at a return too, a stack begins with the caller' 'vmlinux`do_sys_openat2 1 2'

name='chains are followed from a pointer saved at entry'
if has "$name" types 'hist triggers'; then
	run_recorded -c true -qn 'fbt::'"$OPEN"':entry /pid == $target/ { self->name = args[1]; }
		fbt::'"$OPEN"':return /self->name/ { printf("%s\n", stringof(self->name->name)); self->name = 0; }'
	expect_output "$name" $'/etc/ld.so.cache\n'"$LIBC"
fi

run -qn 'fbt::'"$OPEN"':entry /pid == $target/ { n += 1 + (arg0 == 777 && *(int *)0x10000000); }
	fbt::'"$OPEN"':return /pid == $target/ { n += 1 + (arg1 == 777 && *(int *)0x10000000); }
	END { printf("%d\n", n); }' -c true
expect_output 'probes whose fetches fault all fire' 4
check 'and none counts as missed' test ! -s stderr

needing 'slots for kretprobes'
run -qn 'fbt::do_nanosleep:return { n++; } END { printf("%d\n", n); }' -c "$TASKS sleepers 300"
expect_output 'hundreds of sleepers all return' 300

echo 32768 > /proc/sys/kernel/pid_max
run -qn 'fbt::do_nanosleep:entry { self->asleep = 1; }
	fbt::do_nanosleep:return { self->asleep = 0; n += 1 + (arg1 == 777 && *(int *)0x10000000); }
	syscall::exit:entry /self->asleep/ { printf("stale\n"); } END { printf("%d\n", n); }' -c "$TASKS sleepers 4200"
check 'a return that is missed leaves no variable set' test "$(grep -c stale stdout)" = 0
check 'with more than a kretprobe has slots for, the rest are counted' \
	test "$(awk '/^[0-9]/ { sum += $1 } /the kernel missed them/ { sum += $2 } END { print sum }' stdout stderr)" = 4200

needing "function ${FAMILY}lseek"
run -qn "fbt::$FAMILY*:entry"' /pid == $target && probefunc == "'"$FAMILY"'lseek"/ { n++; } END { printf("%d\n", n); }' \
	-c "$TASKS threads 250" -x without=kprobe
expect_output 'a wide entry wildcard needs no kprobes' 1000

needing "function $INNER" "function ${CALL}lseek"
run -Fn 'syscall::lseek:entry /arg0 == 777/ { self->in = 1; }
	fbt::'"$CALL"'lseek:, fbt::'"$INNER"':, fbt::*_llseek:entry /self->in/ { }
	syscall::lseek:return /self->in/ { self->in = 0; }' -c "$TASKS mark 1"
check '-F indents by call' diff - <(cut -c4- stdout | sed -n '2,$s/ *$//p' | grep .) <<END
  -> ${CALL}lseek
    -> $INNER
    <- $INNER
  <- ${CALL}lseek
END

name='the address for a large result comes before the arguments, except on arm64'
if given "$name" "the kernel's BTF leaves out such a function" grep -qsa rtc_ktime_to_tm /sys/kernel/btf/vmlinux; then
	run --explain -x pushdown=off -n 'fbt::rtc_ktime_to_tm:entry { trace(args[0]); }'
	check "$name" grep -qE "rtc_ktime_to_tm f0=(.arg$(by_machine 2 1 2 2)|%$(by_machine si x0 r2 a1)):" stdout
fi

if [ "$HOSTTYPE" = arm ]; then
	run -n 'profile-97 { @[stack()] = count(); } fbt::vfs_read:return { trace(arg1); }' -c true
	expect_error 'samples of stacks are refused beside a return probe' 'can crash the kernel'
fi

run -qn 'fbt::vfs_*:entry { @[stack()] = count(); }' -x maxkprobes=5 -c true
expect_error 'too many kprobes are refused, with the option' 'the limit is 5'

echo 0 > /proc/sys/kernel/ftrace_enabled
run -n 'fbt::vfs_*:entry'
echo 1 > /proc/sys/kernel/ftrace_enabled
expect_error 'with function tracing switched off, it says so' 'kernel.ftrace_enabled'

run -x without=btf -qn 'struct name { char *text; };
	fbt::'"$OPEN"':entry /pid == $target/ { printf("%s\n", stringof(((struct name *)arg1)->text)); }' -c true
expect_output "without BTF, the script's own struct works" $'/etc/ld.so.cache\n'"$LIBC"

needs "a module's functions" 'module dummy'
modprobe dummy
device='((struct net_device *)arg0)->name'
has "a cast of a module's argument" types || device='stringof(arg0)' # until Linux 6.8, the name comes first
run -qn 'fbt:dummy:dummy_dev_init:entry { printf("%s %s\n", probemod, '"$device"'); }
	fbt::c_start:entry /pid == $target/ { shared++; } END { printf("%d\n", shared > 0); }' \
	-c "sh -c '/run/busybox ip link add name probed type dummy; read -r line < /proc/cpuinfo'"
expect_output "a module's function fires, and so does a shared name" $'dummy probed\n1'
name="a module's function has typed arguments"
if given "$name" 'the kernel has no BTF for modules' test -e /sys/kernel/btf/dummy; then
	run -qn 'fbt:dummy:dummy_dev_init:entry { trace(args[0]->name); }' -c '/run/busybox ip link add name typed type dummy'
	expect_output "$name" typed
fi
rmmod dummy

done_testing
