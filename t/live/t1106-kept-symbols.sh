#!/usr/bin/env bash
# A symbol that an earlier run has found or missed is still where /proc/kallsyms says.
# shellcheck disable=SC2016 # backquotes here are D
. "$(dirname "$0")/live.bash"

show() {
	run -qn 'BEGIN { printf("%x\n", (uintptr_t)&`'"$1"'); exit(0); }'
}

expect_listed() {
	show "$2"
	expect_output "$1" "$(grep -m1 -w "$2" /proc/kallsyms | cut -d ' ' -f 1)"
}

expect_listed 'a function has its address' fd_install
check 'which is kept' grep -q 'symbols .*`fd_install = ' /run/dtracefs-0
expect_listed 'for the next run' fd_install

restriction=$(< /proc/sys/kernel/kptr_restrict)
echo 2 > /proc/sys/kernel/kptr_restrict
show fd_install
echo "$restriction" > /proc/sys/kernel/kptr_restrict
expect_error 'unless the kernel has come to hide it' 'hides the address'

needs "a module's symbols" 'module dummy'
modprobe -r dummy
show dummy_setup
expect_error "a module's is missing at first" 'has no symbol'
modprobe dummy
expect_listed 'is found once that is loaded' dummy_setup
modprobe -r dummy
show dummy_setup
expect_error 'and goes with it' 'has no symbol'
done_testing
