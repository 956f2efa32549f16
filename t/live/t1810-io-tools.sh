#!/usr/bin/env bash
# The tools for disks and the network.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

# With no types, the first run after a boot reads the disk to find layouts. The others would show that.
run -qn 'io:::start { trace(args[2]->fi_name); }' -c true

watch iosnoop -d vda -eDst
watch iotop -Cd vda 9999
watch iolatency -d vda -i W 9999
watch iopattern -d vda 9999
watch bitesize -d vda
watch seeksize -d vda
during "$CHORES" disk
shows iosnoop 'has each request, and times that agree' \
	'NR > 1 && NF { off = $2 - $1 - $4; $1 = $4 > 0 && (off == 0 || off == 1); $2 = $4 = $NF = ""; print }' \
	"$(for block in 2048 2064 2080 2096; do echo "1 vda 0 $worker W $block 8192 chores"; done)
	1 vda 0 $worker R 3136 4096 chores"
shows iotop 'adds up the bytes' '/disk_r/ { sub(/.*, disk_r/, "disk_r"); print } $2 == worker { $6 = ""; print }' \
	"disk_r: 4 KB, disk_w: 32 KB
	0 $worker $$ chores vda 0 R 4096
	0 $worker $$ chores vda 0 W 32768"
shows iolatency 'has each write' "$(total_from 1) END { print total }" 4
shows iopattern 'has the share that is sequential, and the sizes' 'NR > 1' '40 60 5 4096 8192 7372 4 32'
shows bitesize 'has the sizes' "$BUCKETS" $'4096 1\n8192 4'
shows seeksize 'has the distances' "$BUCKETS" $'0 3\n1024 1'

watch tcpconnect -n network
watch tcpaccept -n network
watch tcptop -Cn network 9999
during "$BUILD/workloads/network" ipv4
shows tcpconnect 'has both ends over IPv4' '$1 == worker { print $3, $4, $5, $6 }' \
	$'127.0.0.1 7101 127.0.0.2 7001\n127.0.0.1 7104 127.0.0.2 7999'
shows tcpaccept 'has both ends over IPv4' '$1 == worker { print $3, $4, $5, $6 }' '127.0.0.1 7101 127.0.0.2 7001'
shows tcptop 'has the bytes over IPv4' '$1 == worker { print $3, $4, $5, $6 }' \
	$'127.0.0.1:7101 127.0.0.2:7001 300 1000\n127.0.0.2:7001 127.0.0.1:7101 1000 300'

needs 'IPv6, lost segments, and tcplife' IPv6 'network namespaces' types
watch tcpconnect -n network
watch tcpaccept -n network
watch tcplife -n network
watch tcpretrans
watch tcptop -Cn network 9999
during "$BUILD/workloads/network" misbehave
shows tcpconnect 'has both ends, refused or not' '$1 == worker { print $3, $4, $5, $6 }' \
	'127.0.0.1 7101 127.0.0.2 7001
	::1 7102 ::1 7002
	127.0.0.1 7103 127.0.0.2 7003
	127.0.0.1 7107 127.0.0.2 7007
	127.0.0.1 7107 127.0.0.2 7007
	127.0.0.1 7104 127.0.0.2 7999
	::1 7105 ::1 7999
	127.0.0.1 7106 127.0.0.2 7006'
shows tcpaccept 'has both ends' '$1 == worker { print $3, $4, $5, $6 }' \
	'127.0.0.1 7101 127.0.0.2 7001
	::1 7102 ::1 7002
	::ffff:127.0.0.1 7103 ::ffff:127.0.0.2 7003
	127.0.0.1 7107 127.0.0.2 7007
	127.0.0.1 7107 127.0.0.2 7007
	127.0.0.1 7106 127.0.0.2 7006'
shows tcplife 'has the bytes each way' '$1 == worker && $4 ~ /^7.0[12]$/ { print $4, $5, $6, $7, $8 | "sort" }' \
	'7001 127.0.0.1 7101 300 1000
	7002 ::1 7102 300 1000
	7101 127.0.0.2 7001 1000 300
	7102 ::1 7002 1000 300'
shows tcpretrans 'has the connection and its state' '/R>/ { print $6, $7, $8, $9; exit }' \
	'127.0.0.2:7006 R> 127.0.0.1:7106 ESTABLISHED'
shows tcptop 'has the bytes each way' '$1 == worker && $3 ~ /:7.01$/ { print $3, $4, $5, $6 }' \
	'127.0.0.1:7101 127.0.0.2:7001 300 1000
	127.0.0.2:7001 127.0.0.1:7101 1000 300'

watch tcpretrans
during "$BUILD/workloads/network" lose-route
shows tcpretrans 'leaves out an attempt that failed' '/::1:7108 +R> ::1:7008/ { n++ } END { print n }' "$(< said)"
done_testing
