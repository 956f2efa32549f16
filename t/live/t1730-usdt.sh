#!/usr/bin/env bash
# Static probes in programs, and plockstat.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
cp "$BUILD"/workloads/{shop,plugin.so,locks} .

run_recorded -c './shop ./plugin.so' --library plugin.so -qs /dev/stdin <<'EOF'
plugin$target:::forms { printf("%d %d %d %d %d %d\n", arg0, arg1, arg2, args[3], arg4, arg5); }
plugin$target:::indexed { printf("%s %d %d\n", probemod, arg0, arg1); }
plugin$target:::unmapped { printf("%d\n", arg0); }
plugin$target:::rare { printf("%d %d\n", arg0, arg1); }
shop$target:::open { printf("%s %s\n", probefunc, probename); }
shop$target:::order-placed { printf("%s %d %s\n", probefunc, arg0, copyinstr(arg1)); }
shop$target:::wide { printf("%d %d %d %d %d %d\n", arg0, arg1, arg2, arg3, arg8, arg9); }
EOF
expect_output 'every form of argument, also in a library that is loaded later' '2 -7 -5 -6 -6 200
plugin.so 2 12
-2 254
main open
store::Till::ring 1 tea
store::Till::ring 3 tea
-1 -2 '"$(by_machine 4000000000 4000000000 -294967296)"' -4 9 41'
expect_message 'an argument in unmapped memory is counted' '1 drop.*could not be read'
expect_message 'the semaphore is raised' 'enabled 1'

run -c ./shop -qn ':::order-placed, ::main:open, *:::wide { printf("%s %d\n", probename, probeprov != "shop"); }'
expect_output 'with no provider named, the target is searched' 'open 1
order-placed 1
order-placed 1
wide 1'
if can_probe_debian 'a stop in the loader'; then
	needing 'events for single calls' 'USDT semaphores'
	run -Zc './shop ./plugin.so' -qn ':::indexed { trace(arg1); }'
	expect_output 'and under -Z so is what it loads later' 12
fi

LD_PRELOAD=$PWD/plugin.so run -c ./shop -ln ':::start'
check "a name that the kernel has too is found in the command's libraries" \
	test "$(grep -cE ' (proc|plugin[0-9]+) ' stdout)" = 2
run -c ./shop -qn 'openat:entry /pid == $target && copyinstr(arg1) == "/etc/ld.so.cache"/ { @ = count(); }'
expect_output 'while one that only the kernel has leaves the loader to be traced' 1

name='a string behind an indexed argument'
if has "$name" 'hist triggers'; then
	run -c './shop ./plugin.so' --library plugin.so -qn 'plugin$target:::named { trace(copyinstr(arg0)); }'
	expect_output "$name" two
fi

needing 'USDT semaphores'
run -c 'sh -c "./shop; ./shop"' --library shop -qn 'shop*:::order-placed { n[pid] += arg0;
	printf("%s %s %d\n", probeprov, execname, n[pid]); }'
expect_output 'a wildcard fires in processes that start later' 'shop shop 1
shop shop 4
shop shop 1
shop shop 4'

run -c ./shop --library plugin.so -n 'plugin$target:::rare { trace(arg2); }'
expect_error 'an argument that cannot be fetched is refused' "arg2 of this probe is in $(by_machine %xmm0 d0)"
run -c ./shop --library plugin.so -n 'plugin$target:::rare { trace(arg3); }'
expect_error 'and so is one of 16 bytes, alone' 'arg3 of this probe .* no integer has its size'

if ! can_probe_debian "Debian's Python, and plockstat"; then
	done_testing
	exit
fi

if given "Debian's Python" 'this Python has no such probe' grep -qa function__return /usr/bin/python3; then
	printf 'def mine(): pass\nfor i in range(10): mine()\n' > calls.py
	run -c '/usr/bin/python3 -S calls.py' -qn 'python$target:::function-return
		/copyinstr(arg1) == "mine"/ { @[basename(copyinstr(arg0)), arg2] = count(); }'
	expect_output "Debian's Python" 'calls.py 1 10'
fi

run_recorded -c ./locks -qs /dev/stdin <<'EOF'
plockstat$target:::
{ printf("%A %s %d %s\n", usym(arg0), probename, arg1, tid == pid ? "" : "waiter"); }
plockstat$target:::*-block { printf("locks`from %A\n", umod(ucaller)); }
EOF
grep '^locks`' stdout | sed 's/^locks`//' > events
{ grep -v waiter events && grep waiter events; } > stdout
expect_output 'plockstat' 'plain mutex-acquire 0
from libc.so.6
plain mutex-release 0
shared rw-acquire 1
from libc.so.6
shared rw-release 1
nested mutex-acquire 0
nested mutex-acquire 1
nested mutex-release 1
nested mutex-release 0
checked mutex-acquire 0
checked mutex-error 35
checked mutex-release 0
checked mutex-error 1
nested mutex-error 1
waited mutex-acquire 0
waited mutex-release 0
waited mutex-acquire 0
waited mutex-release 0
waited mutex-acquire 0
waited mutex-release 0
robust mutex-acquire 0
robust mutex-release 0
plain mutex-block 0 waiter
plain mutex-blocked 1 waiter
plain mutex-acquire 0 waiter
plain mutex-release 0 waiter
shared rw-block 0 waiter
shared rw-blocked 0 waiter
shared rw-acquire 0 waiter
shared rw-release 0 waiter'

needs 'a holder in another pid namespace' 'pid namespaces'
unshare -pf --mount-proc ./locks wait &
eventually test -e waiting
IFS=/ read -r _ _ inner _ < <(grep -lsx locks /proc/[0-9]*/comm)
run -p "$inner" -wqn 'BEGIN { system("touch go"); }
	plockstat$target:::mutex-* /arg1 == 1/ { printf("%A %s\n", usym(arg0), probename); }'
touch go
wait
sed -i '/^locks`nested/!d' stdout
expect_output "a mutex's holder is known in another pid namespace" 'locks`nested mutex-acquire
locks`nested mutex-release
locks`nested mutex-error'
done_testing
