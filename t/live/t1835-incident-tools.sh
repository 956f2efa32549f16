#!/usr/bin/env bash
# The tools for leaks, stalls, denials and lookups.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

INCIDENTS=$BUILD/workloads/incidents
# Deeper than a path is known.
DEEP=a/b/c/d/e/f/g/h/i/j
mkdir -p $DEEP

watch capable -n incidents
watch capable.denied -xn incidents
watch filetop -Cn incidents 9999
watch fileslower -n incidents 0
watch fileslower.all -an incidents 100
watch tcpstates -L 7101
during bash -c '"$0" lose-rights; "$1" ipv4; cd "$2"; exec "$0" files 200' "$INCIDENTS" "$BUILD/workloads/network" $DEEP
shows capable 'has each check and its result' '/CHROOT/ { print $2, $5, $6 }' \
	$'0 CAP_SYS_CHROOT granted\n65534 CAP_SYS_CHROOT denied'
shows capable.denied 'has only the denials' 'NR > 1 && NF { print $2, $5, $6 }' '65534 CAP_SYS_CHROOT denied'
needing 'a vfs_readv that is not inlined'
shows filetop 'has the bytes each way, and no pipe' '$2 == worker && !/\/lib/ { sub(/[^ ]*\/i\//, ""); print $1, $4, $5 }' \
	$'700 R j/ledger\n3000 W j/ledger'
shows fileslower 'has the calls on files' '$2 == worker && !/\/lib/ { sub(/[^ ]*\/i\//, ""); print $4, $5, $7 }' \
	$'write 3000 j/ledger\npread64 700 j/ledger'
shows fileslower.all 'has a slow read of a pipe' '$2 == worker && /pipe/ { print $4, $5, ($6 >= 100000) }' 'read 5 1'
shows tcpstates 'has each change, and the time of all but the first state' \
	'NR > 1 && NF { print $2, $4, $5, $6, $7, ($8 >= 0) }' \
	'127.0.0.1 127.0.0.2 7001 CLOSED SYN-SENT 0
	127.0.0.1 127.0.0.2 7001 SYN-SENT ESTABLISHED 1
	127.0.0.1 127.0.0.2 7001 ESTABLISHED CLOSED 1'

if kernel_has 'Linux 5.18' || kernel_has 'function tcp_drop'; then
	watch tcpdrop
	watch tcpdrop.one -S -P 7104
	during "$BUILD/workloads/network" drops
	reason() { if kernel_has 'Linux 5.18'; then echo "$1"; else echo -; fi; }
	shows tcpdrop 'has the ends, state and reason of each, and the function that dropped it' \
		'/^ *[0-9]+\./ { $1 = ""; drop = $3 ~ /^710[456]$/ && $7 != "A" ? $0 : "" }
		drop && /`tcp_(v[46]_rcv|data_queue)\+/ { sub(/.*`/, ""); sub(/\+.*/, ""); print drop, $0; drop = "" }' \
		"127.0.0.1 7104 127.0.0.2 7999 - S $(reason NO_SOCKET) tcp_v4_rcv
		127.0.0.1 7106 127.0.0.2 7006 ESTABLISHED PA $(reason TCP_OLD_DATA) tcp_data_queue
		$(! kernel_has IPv6 || echo "::1 7105 ::1 7999 - S $(reason NO_SOCKET) tcp_v6_rcv")"
	shows tcpdrop 'has no datagram' '/^ *[0-9]+\./ && $5 == 7999 && $3 !~ /^710[45]$/' ''
	shows tcpdrop.one 'has one port, and no stack' 'NR > 1 && NF { print $3, $5 }' '7104 7999'
else
	run tcpdrop -d 1
	expect_error 'tcpdrop is refused where it would miss some' 'tcp_drop\(\), which this kernel has inlined'
fi

watch runqslower -n incidents 200000
watch cpuprofile -n incidents
during "$INCIDENTS" starve 300
shows runqslower 'has the wait' '$3 == '"$(< said)"' { print ($4 >= 290000) }' 1
# The vDSO is walked by its frame pointer.
if walks_generated_code 'a stack through the vDSO'; then
	shows cpuprofile 'has kernel and user frames in one stack' \
		'/^ *[0-9]+$/ { in_kernel = 0 } /vmlinux`/ { in_kernel = 1 } in_kernel && /incidents`/ { n++ } END { print (n > 0) }' 1
fi

if can_probe_debian 'memleak and gethostlatency'; then
	run memleak -s 2 -c "$INCIDENTS leak 20"
	awk '/ bytes in / { total = $1 " " $4 } /incidents`/ { sub(/\+.*/, ""); print total, $1 }' stdout > leaks
	check 'memleak has what is left of each stack, and nothing that was freed' diff - leaks <<- 'END'
		2000 20 incidents`lose_names
		6000 20 incidents`lose_tables
		100000 1 incidents`lose_grown
	END

	watch gethostlatency
	during "$INCIDENTS" look-up
	shows gethostlatency 'has each name, in a process that starts later' '$2 == worker && $4 > 0 { $1 = $2 = $4 = ""; print }' \
		$'incidents found 127.0.0.1\nincidents failed no number\nincidents found 127.0.0.1'
fi

needs oomkill cgroups 'event oom/mark_victim'
mkdir groups && mount -t cgroup2 none groups
trap 'cd /; rmdir "$SCRATCH/groups/small"; umount "$SCRATCH/groups"; rm -rf "$SCRATCH"' EXIT
echo +memory > groups/cgroup.subtree_control
mkdir groups/small
echo 8M > groups/small/memory.max
watch oomkill
during sh -c 'sleep 100 & kill -9 $!; echo $$ > groups/small/cgroup.procs; exec "$0" hog 64' "$INCIDENTS" 2> /dev/null
shows oomkill 'has the one victim' 'NR > 1 && NF { print ($2 == worker), $3, ($4 == worker), $5, ($6 == -1 || $6 > 4000) }' \
	'1 incidents 1 incidents 1'
done_testing
