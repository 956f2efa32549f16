#!/usr/bin/env bash
# The tools for CPUs, memory, locks and kernel functions.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

# Nothing else on the machine calls semtimedop, so the counts are the workload's.
find_nap_functions
watch runqlat -n chores 9999
watch cpudist -n chores 9999
watch funccount "*$NAP"
watch funclatency -u "$NAP"
watch funcslower "$NAP" 20000
watch functrace "$NAP"
watch funcgraph "$NAP" "$SLEEP"
! kernel_has 'events for single calls' || watch tpoint syscalls sys_enter_getpgid
during "$CHORES" nap 12
shows runqlat 'has a wait for each wake-up' "$(total_from 0) END { print (total >= 12) }" 1
shows cpudist 'has a turn for each sleep' "$(total_from 0) END { print (total >= 12) }" 1
shows funccount 'counts the calls' "/^$NAP/" "$NAP 12"
shows funclatency 'has the time of each call' "$(total_from 16384) END { print total }" 12
shows funcslower 'has each slow call' '$2 == worker && $3 >= 20000 { n++ } END { print n }' 12
shows functrace 'has each call' '$1 == "chores-" worker { n[$NF]++ } END { print n["'"$NAP"'"] }' 12
needing 'slots for kretprobes'
shows funcgraph 'nests and times the calls' \
	'NR > 1 && NR < 6 { took = $3 + 0; sub(/.*\| /, ""); gsub(/  /, "."); print $0, (took >= 10000) }' \
	"$NAP() { 0
	.$SLEEP() { 0
	.} /* $SLEEP */ 1
	} /* $NAP */ 1"
needing 'events for single calls'
# Where there is no getpgrp(2), the shell calls getpgid(0).
shows tpoint 'has the fields' '/\.pid/ && !/\) *0,$/ { sub(/.*\)/, ""); print }' 12,

# Alone, since before Linux 5.16 a stack ends at a function that has anyone's return probe.
watch offcputime -n chores
during "$CHORES" nap 12
shows offcputime 'has the sleep under its stack' \
	'/semtimedop|sigtimedwait/ { is_nap = 1 } $1 == "chores" { total += is_nap * $2; is_nap = 0 }
	END { print (total >= 120000) }' 1

watch hotuser
watch hotkernel
watch faults -n stacks
during "$BUILD/workloads/stacks" spin
shows hotuser 'finds the function that spins' '$1 == "stacks`spin" { print ($2 > 0 && $3 + 0 > 0) }' 1
shows hotkernel 'has shares that agree with its counts' \
	'/%$/ { name = $1; count = $2; share = $3 + 0; total += $2 }
	END { print (name ~ /^vmlinux`/), (share == int(100 * count / total)) }' '1 1'
shows faults 'has the thousand pages' '$1 == worker { print $2, ($3 >= 1000 && $3 < 1300) }' 'stacks 1'

watch irqtime
during "$CHORES" disk
needing 'an interrupt for the disk alone'
shows irqtime "has the disk's interrupts" '/virtio.*-req\./ { n += $5; fits += $3 >= $4 && $3 > 0; rows++ }
	END { print (n > 0 && n <= 5), (fits == rows) }' '1 1'

# The workload holds the lock for 200 ms after the waiter has gone to sleep.
watch lockstat -n piper
during "$BUILD/workloads/activity" contend 1
needing 'function rwsem_down_read_slowpath'
shows lockstat 'has the wait for a mutex' '$1 == "adaptive-block" && $4 >= 2e8 { print $2; exit }' piper

if has "Solaris's load average" variables; then
	run -qn 'BEGIN { trace(`hp_avenrun[1]); exit(0); }'
	check "Solaris's load average is Linux's" awk -v linux="$(cut -d' ' -f2 /proc/loadavg)" \
		'NF { off = $1 / 65536 - linux; is_near = $1 > 0 && off * off < 0.04 } END { exit !is_near }' stdout
fi

done_testing
