#!/usr/bin/env bash
# Providers that put a firing together from several events, given odd or broken ones.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

echo 'sh-7 [001] ..... 10.000101: sys_clone()' > bare.txt
run --replay bare.txt -qn 'syscall::fork:entry { }'
expect_error 'a clone without its flags is refused' "no field 'clone_flags'"

cat > clones.txt <<'END'
sh-7 [001] ..... 10.000101: sys_enter: NR 435 (1000, 58, 0, 0, 0, 0)
sh-7 [001] ..... 10.000102: task_newtask: pid=8 comm=sh clone_flags=3d0f00 oom_score_adj=0
sh-7 [001] ..... 10.000103: sys_enter: NR 435 (1000, 58, 0, 0, 0, 0)
sh-7 [001] ..... 10.000104: task_newtask: pid=9 comm=sh clone_flags=4100 oom_score_adj=0
sh-7 [001] ..... 10.000105: sys_enter: NR 435 (1000, 58, 0, 0, 0, 0)
sh-7 [001] ..... 10.000106: sys_enter: NR 437 (3, 1000, 2000, 18, 0, 0)
END
CLONES='syscall::fork:entry, syscall::clone?:entry { printf("%d %s\n", timestamp / 1000 % 10, probefunc); }'
run --replay clones.txt --arch x86_64 -qn "$CLONES"
expect_output 'a clone3 is a fork if it makes a process' $'1 clone3\n3 fork\n5 clone3'
run --replay clones.txt --arch x86_64 -qn 'syscall::open:entry { trace(arg1); }'
expect_message "openat2's flags are not made up" '1 drop.*flags of a call of openat2'
sed -i /newtask/d clones.txt
run --replay clones.txt --arch x86_64 -qn "$CLONES"
expect_message 'nor is what a clone3 made' '3 drops.*whether a call of clone3 was a fork'

echo 'sh-7 [001] ..... 10.000101: inet_sock_set_state: skaddr=1 oldstate=1 newstate=2 protocol=6' \
	'sport=1 dport=2 saddr_v6=1 daddr_v6=2' > numbers.txt
run --replay numbers.txt -qn 'tcp:::state-change { }'
expect_error 'so is a change of state without addresses' 'lacks the addresses'

cat > exec.txt <<'END'
sh-7 [001] ..... 10.000101: sys_listxattr -> 0x0
sh-7 [001] ..... 10.000102: sys_listxattr(pathname: 1, list: 2, size: 3)
sh-7 [001] ..... 10.000103: sys_listxattr -> 0x0
sh-8 [001] ..... 10.000104: sys_listxattr -> 0x5
sh-7 [001] ..... 10.000105: sys_listxattr -> 0x0
END
RETURNS='syscall::listxattr:return { printf("%d %d\n", timestamp / 1000 % 10, arg0); }'
run --replay exec.txt --arch aarch64 -qn "$RETURNS"
expect_output "on arm64 a 32-bit program's exec does not return as listxattr" $'3 0\n4 5'
run --replay exec.txt --arch x86_64 -qn "$RETURNS"
expect_output 'elsewhere a return needs no entry' $'1 0\n3 0\n4 5\n5 0'

cat > locks.txt <<'END'
sh-7 [001] ..... 10.000100: contention_begin: lock_addr=64 flags=32
sh-7 [001] ..... 10.000103: contention_end: lock_addr=64 ret=0
sh-7 [001] ..... 10.000104: contention_begin: lock_addr=64 flags=32
CPU:1 [LOST 2 EVENTS]
sh-7 [001] ..... 10.000900: contention_end: lock_addr=64 ret=0
END
run --replay locks.txt -qn 'lockstat:::adaptive-block { trace(arg1); }'
expect_output 'a wait across a loss does not fire' 3000
expect_message 'and is counted for what it is' '1 drop.*lost during a call or a wait'
done_testing
