#!/usr/bin/env bash
# The fbt provider, and kernel stacks.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

# On arm64, ksys_lseek is inlined into the call's own function.
CALL=$(by_machine __x64_sys_ __arm64_sys_)
FAMILY=$(by_machine ksys_ __arm64_sys_)
INNER=$(by_machine ksys_lseek __fdget_pos)
OPEN=$(first_function do_filp_open do_file_open)
FD=$(by_machine arg0 'args[0]->regs[0]')
OFFSET=$(by_machine 'args[1]' 'args[0]->regs[1]')

run_recorded -qn "fbt::${FAMILY}lseek:entry /$FD == 777/ { @sum = sum($OFFSET); self->in = 1; }
	fbt::${FAMILY}lseek:return /self->in/ { @result[args[1]] = count(); self->in = 0; }"'
	fbt::mmput:return /pid == $target && arg1 == 777/ { self->in = 0; }
	fbt::'"$OPEN"':entry /pid == $target/ {
		self->in_open = 1; @caller[func(caller), mod(caller), stackdepth > 2] = count(); @stack[stack(2)] = count();
	}
	fbt::'"$OPEN"':return /self->in_open/ {
		printf("open %s\n", stringof(args[1]->f_path.dentry->d_name.name)); self->in_open = 0;
	}
	END { printa("sum %@d\n", @sum); printa("result %d %@d\n", @result); printa("caller %a %a %d %@d\n", @caller); }' \
	-c "$TASKS marks 100"
expect_lines 'arguments are typed' sum 5050
expect_lines 'so is the result' result '-9 100'
expect_lines 'chains are followed' open $'ld.so.cache\nlibc.so.6'
expect_lines 'caller is named by func and mod' caller 'vmlinux`do_sys_openat2 vmlinux 1 2'
check "a stack begins with the caller" \
	test "$(grep -oE '^ +vmlinux`[a-z_0-9]+' stdout | squeeze | paste -s -d ' ')" = 'vmlinux`do_sys_openat2 vmlinux`'"${CALL}openat"

run -c true -qn 'fbt::'"$OPEN"':return /pid == $target/ { @[func(caller), stackdepth > 2] = count(); }'
expect_output 'at a return too, a stack begins with the caller' 'vmlinux`do_sys_openat2 1 2'

name='chains are followed from a pointer saved at entry'
if can_pass_pointers "$name"; then
	run_recorded -c true -qn 'fbt::'"$OPEN"':entry /pid == $target/ { self->name = args[1]; }
		fbt::'"$OPEN"':return /self->name/ { printf("%s\n", stringof(self->name->name)); self->name = 0; }'
	expect_output "$name" $'/etc/ld.so.cache\n'"$LIBC"
fi

run -qn 'fbt::'"$OPEN"':entry /pid == $target/ { n += 1 + (arg0 == 777 && *(int *)0x10000000); }
	fbt::'"$OPEN"':return /pid == $target/ { n += 1 + (arg1 == 777 && *(int *)0x10000000); }
	END { printf("%d\n", n); }' -c true
expect_output 'probes whose fetches fault all fire' 4
check 'and none counts as missed' test ! -s stderr

run -qn 'fbt::do_nanosleep:return { n++; } END { printf("%d\n", n); }' -c "$TASKS sleepers 300"
expect_output 'hundreds of sleepers all return' 300

run -qn 'fbt::do_nanosleep:entry { self->asleep = 1; }
	fbt::do_nanosleep:return { self->asleep = 0; n += 1 + (arg1 == 777 && *(int *)0x10000000); }
	syscall::exit:entry /self->asleep/ { printf("stale\n"); } END { printf("%d\n", n); }' -c "$TASKS sleepers 4200"
check 'a return that is missed leaves no variable set' test "$(grep -c stale stdout)" = 0
check 'with more than a kretprobe has slots for, the rest are counted' \
	test "$(awk '/^[0-9]/ { sum += $1 } /the kernel missed them/ { sum += $2 } END { print sum }' stdout stderr)" = 4200

run -qn "fbt::$FAMILY*:entry"' /pid == $target && probefunc == "'"$FAMILY"'lseek"/ { n++; } END { printf("%d\n", n); }' \
	-c "$TASKS threads 250" -x without=kprobe
expect_output 'a wide entry wildcard needs no kprobes' 1000

run -Fn 'syscall::lseek:entry /arg0 == 777/ { self->in = 1; }
	fbt::'"$CALL"'lseek:, fbt::'"$INNER"':, fbt::*_llseek:entry /self->in/ { }
	syscall::lseek:return /self->in/ { self->in = 0; }' -c "$TASKS mark 1"
check '-F indents by call' diff - <(cut -c4- stdout | sed -n '2,$s/ *$//p' | grep .) <<END
  -> ${CALL}lseek
    -> $INNER
    <- $INNER
  <- ${CALL}lseek
END

name='on x86-64 the address for a large result comes before the arguments'
if given "$name" "the kernel's BTF leaves out such a function" grep -qa rtc_ktime_to_tm /sys/kernel/btf/vmlinux; then
	run --explain -x pushdown=off -n 'fbt::rtc_ktime_to_tm:entry { trace(args[0]); }'
	check "$name" grep -qF "rtc_ktime_to_tm f0=\$arg$(by_machine 2 1):" stdout
fi

run -qn 'fbt::ksys_*:return { @ = sum(arg1); }' -x maxkprobes=5 -c true
expect_error 'too many kprobes are refused, with the option' 'the limit is 5'

echo 0 > /proc/sys/kernel/ftrace_enabled
run -n 'fbt::ksys_*:entry'
echo 1 > /proc/sys/kernel/ftrace_enabled
expect_error 'with function tracing switched off, it says so' 'kernel.ftrace_enabled'

modprobe dummy
run -qn 'fbt:dummy:dummy_dev_init:entry { printf("%s %s\n", probemod, ((struct net_device *)arg0)->name); }
	fbt::c_start:entry /pid == $target/ { shared++; } END { printf("%d\n", shared > 0); }' \
	-c "sh -c '/run/busybox ip link add name probed type dummy; read -r line < /proc/cpuinfo'"
expect_output "a module's function fires, and so does a shared name" $'dummy probed\n1'
name="a module's function has typed arguments"
if given "$name" 'the kernel has no BTF for modules' test -e /sys/kernel/btf/dummy; then
	run -qn 'fbt:dummy:dummy_dev_init:entry { trace(args[0]->name); }' -c '/run/busybox ip link add name typed type dummy'
	expect_output "$name" typed
fi
rmmod dummy

run -x without=btf -qn 'struct name { char *text; };
	fbt::'"$OPEN"':entry /pid == $target/ { printf("%s\n", stringof(((struct name *)arg1)->text)); }' -c true
expect_output "without BTF, the script's own struct works" $'/etc/ld.so.cache\n'"$LIBC"

done_testing
