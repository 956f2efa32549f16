#!/usr/bin/env bash
# The tools for processes, system calls and files.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

odd='odd\n\033[1mname'
watch execsnoop -c chores -s
watch exitsnoop -n chores -x
watch killsnoop -n chores -s
watch opensnoop -n chores -ec
watch statsnoop -n chores -el
watch rwsnoop -n chores -P
watch rwtop -Cn chores 9999
during "$CHORES" files 0 $'two\nlines'
child=$(cat said)
shows execsnoop 'has the ids and the escaped arguments' 'NR > 1 && NF { $1 = $1 > 0; print }' \
	"1 0 $worker $$ $CHORES files 0 two\\nlines"
shows exitsnoop 'has the signal, the status and the age' 'NR > 1 && NF { print $1, $2, $3, ($4 >= 100), $5 }' \
	"chores $child $worker 1 SIGTERM
	chores $worker $$ 1 7"
shows killsnoop 'has the victim, the signal and the result' 'NR > 1' \
	"chores $worker $child SIGTERM 0
	chores $worker $child 0 -3"
missing="0 $worker chores -1 2 $PWD missing"
shows opensnoop 'has the descriptor, errno, folder and escaped path' 'NR == 1 || $NF !~ /^\//' \
	"UID PID COMM FD ERR CWD PATH
	0 $worker chores 3 0 $PWD $odd
	$missing
	$missing
	$missing"
STAT=$(by_machine newfstatat newfstatat statx)
shows statsnoop 'has the result, the call and the path' 'NR > 1 && $NF !~ /^\//' \
	"0 $worker chores 0 0 $STAT $odd
	0 $worker chores -1 2 $STAT missing"
shows rwsnoop 'has each size and file' '/odd/' \
	"$$ 0 $worker chores W 3000 $PWD/$odd
	$$ 0 $worker chores W 100 $PWD/$odd
	$$ 0 $worker chores R 700 $PWD/$odd"
shows rwtop 'adds up the bytes' '$5 == "W"' "0 $worker $$ chores W $((3100 + ${#child} + 1))"

watch errinfo -cn chores
watch topsyscall -Cn chores -t 1 9999
watch procsystime -an chores
watch syscount -cv
during "$CHORES" files
shows errinfo 'counts and describes failures' '$2 == "kill" || $2 == "openat"' \
	'chores kill 3 1 No such process
	chores openat 2 3 No such file or directory'
shows topsyscall 'keeps the most frequent' '/^SYSCALL/ { getline; print }' 'getpgid 40'
shows procsystime 'has the time asleep, which is not CPU time, and the counts' \
	'/times|Counts/ { part = $1 }
	/nanosleep/ && part == "Elapsed" { elapsed = $2; print (elapsed >= 2e8) }
	/nanosleep/ && part == "CPU" { print ($2 > 0 && $2 < elapsed) }
	/getpgid/ && part == "Counts"' $'1\n1\ngetpgid 40'
shows syscount 'counts by process and call' '$1 == worker && $2 ~ /kill|getpgid/ { print $2, $3 }' \
	$'kill 2\ngetpgid 40'

run dtruss -c "$CHORES" files
expect_lines 'dtruss shows paths and errors' 'openat(-100, "missing",' \
	"$(yes "$(by_machine 0x0 0x0 0x20000)) = -1 Err#2" | head -n 3)" # O_LARGEFILE
check 'dtruss shows a call that never returns' grep -q '^exit_group(0x7, .*) = ?$' stdout
expect_lines 'dtruss counts calls' getpgid 40
done_testing
