#!/usr/bin/env bash
# Sourced by the tests of views in place of lib.sh.
# shellcheck disable=SC2034

# shellcheck source=t/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

SAMPLE=$TESTS/../examples/sample.dat
READS='syscall::read:entry /execname == "reader"/'
# A D string with an escape sequence, markup, quotes, a separator, and bytes that are not UTF-8.
HOSTILE='"\033[31m<b>&]]>\"\\;\n\377é\357\277\277"'

STACKS='sdt:sched::sched_wakeup { @[stack(), execname] = count(); }'
for caller in pipe_write pipe_write tty_write; do
	cat << END
sh-7 [001] d..2. 10.000100: sched_wakeup: comm=a pid=9 prio=120 target_cpu=001
sh-7 [001] d..2. 10.000100: <stack trace>
 => wake_up
 => $caller
 => vfs_write
END
done > stacks.txt

# replay PROGRAM [FLAG]...
replay() {
	run --replay "$SAMPLE" -qn "$@"
}

# expect_text NAME TEXT COMMAND...: the command prints TEXT.
expect_text() {
	local name=$1 text=$2
	shift 2
	check "$name" diff -u <(printf '%s\n' "$text") <("$@" 2>&1)
}

# wait_for COMMAND...: until it succeeds.
wait_for() {
	local tries
	for ((tries = 0; tries < 400; tries++)); do
		"$@" 2> /dev/null && return
		sleep 0.05
	done
	return 1
}
