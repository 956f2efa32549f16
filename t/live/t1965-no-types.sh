#!/usr/bin/env bash
# With no types, layout tests find the offsets that BTF has, and programs give the same answers.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

UNTYPED=(-x without=btf)
NETWORK=$BUILD/workloads/network

"$BUILD/helpers/compare_layouts" > layouts
[ -e /proc/net/if_inet6 ] || sed -i '/^ipv6 .*has no IPv6/d' layouts
has 'the flags of a bio' 'Linux 4.10' || sed -i '/^disk-flush bio.bi_opf:/d' layouts
check 'every layout test finds all of its members' diff /dev/null <(grep -vE '^[^/]*: [0-9]+ [0-9] (un)?signed / ' layouts)
check 'which are dozens' test "$(wc -l < layouts)" -gt 60
if has 'each where BTF has it' types; then
	check 'each where BTF has it' diff <(sed 's| / .*||' layouts) <(sed 's|: .* / |: |' layouts)
fi

run "${UNTYPED[@]}" --explain -n 'syscall::lseek:entry { trace(uid); }'
offset=$(sed -n 's/^credentials cred.uid: \([0-9]*\) .*/\1/p' layouts)
check 'the plan has the offset' grep -q "commit_creds f0=+$offset(" stdout
echo "$(< /proc/sys/kernel/random/boot_id) layout cred.uid = 1000 4 0" >> /run/dtracefs-0
run "${UNTYPED[@]}" --explain -n 'syscall::lseek:entry { trace(uid); }'
check 'which is remembered, and not looked for again' grep -q 'commit_creds f0=+1000(' stdout
sed -i '/ layout cred\./d' /run/dtracefs-0

mount -t tmpfs none /sys/block
sed -i '/ layout bio\./d' /run/dtracefs-0
run "${UNTYPED[@]}" -n 'io:::start { trace(args[2]->fi_name); }'
expect_error 'an offset that cannot be found is refused' "struct bio, but the layout test 'disk-read' .* no disk"
run "${UNTYPED[@]}" -en 'io:::start { trace(args[0]->b_bcount); }'
expect_output 'only for a program that needs it' ''
umount /sys/block
run "${UNTYPED[@]}" -n 'fbt::tcp_connect:entry { trace(((struct sock_common *)arg0)->skc_hash); }'
expect_error 'another member needs types' 'struct sock_common has not been defined'
run "${UNTYPED[@]}" -n 'BEGIN { trace(sizeof(struct sock_common)); }'
expect_error "and so does the struct's size" 'struct sock_common has not been defined'

mkdir -p some/where point
cat > files <<'END'
cd some/where
exec 7> one 8< ../where/one
exec 9>&7 7>&-
mount -t tmpfs none ../../point
exec 6> ../../point/two
exec "$1" mark 1
END
run_recorded "${UNTYPED[@]}" -c "sh files $TASKS" -qn 'syscall::lseek:entry /arg0 == 777/ {
	printf("%d %s\n%s\n", uid, curpsinfo->pr_psargs, cwd);
	printf("%s %s %s\n", fds[6].fi_pathname, fds[6].fi_fs, fds[6].fi_mount);
	printf("%s %s %d %s %d\n", fds[7].fi_name, fds[8].fi_name, fds[8].fi_oflags & O_ACCMODE, fds[9].fi_name,
	    fds[9].fi_oflags & O_ACCMODE);
}'
umount point
expect_output 'processes and their files' "0 $TASKS mark 1
	$PWD/some/where
	$PWD/point/two tmpfs $PWD/point
	<none> one 0 one 1"

# One partition, from sector 2048, of 32 MiB.
printf '\0\0\0\0\203\0\0\0\0\10\0\0\0\0\1\0' | dd of=/dev/vda bs=1 seek=446 status=none
dd if=/dev/zero of=/dev/vda bs=1 seek=462 count=48 status=none
printf '\125\252' | dd of=/dev/vda bs=1 seek=510 conv=fsync status=none
blockdev --rereadpt /dev/vda
mkfs.ext4 -qF -b 4096 -E nodiscard,lazy_itable_init=0 -O ^has_journal /dev/vda1
cat > transfers <<'END'
mount /dev/vda1 point
dd if=/dev/zero of=point/direct bs=16k count=2 seek=1 oflag=direct status=none
dd if=/dev/zero of=point/cached bs=8k count=1 seek=3 conv=fsync status=none
umount point
END
run "${UNTYPED[@]}" -c 'sh transfers' -qn 'io:::start /args[2]->fi_name != "<none>"/ {
	printf("%s %s %d %d\n", args[2]->fi_pathname, args[2]->fi_fs, args[2]->fi_offset, args[0]->b_bcount); }'
offsets=(16384 32768)
has 'the offsets of direct I/O' 'Linux 5.5' || offsets=(-1 -1)
expect_output 'the files of I/O, on a partition that is mounted later' "$PWD/point/direct ext4 ${offsets[0]} 16384
	$PWD/point/direct ext4 ${offsets[1]} 16384
	$PWD/point/cached ext4 24576 8192"
dd if=/dev/zero of=/dev/vda count=1 conv=fsync status=none
blockdev --rereadpt /dev/vda

run_recorded "${UNTYPED[@]}" -c "$NETWORK ipv4" -qn 'tcp:::state-change /args[3]->tcps_lport == 7001/ {
	printf("%s %s %d %s\n", args[3]->tcps_laddr, args[3]->tcps_raddr, args[3]->tcps_rport, tcp_state_string[args[3]->tcps_state]); }'
expect_output "a server's states" '127.0.0.2 0.0.0.0 0 state-listen
	127.0.0.2 127.0.0.1 7101 state-syn-received
	127.0.0.2 127.0.0.1 7101 state-established
	127.0.0.2 127.0.0.1 7101 state-closed
	127.0.0.2 0.0.0.0 0 state-closed'

run_recorded "${UNTYPED[@]}" -c "$NETWORK ipv4" -qn '
	tcp:::connect-*, tcp:::accept-* {
		printf("%s %s %d %s %d %s\n", probename, args[2]->ip_saddr, args[4]->tcp_sport, args[2]->ip_daddr,
		    args[4]->tcp_dport, tcp_state_string[args[3]->tcps_state]);
	}
	fbt::tcp_connect:entry {
		this->ends = xlate<sockinfo_t>((struct sock_common *)arg0);
		printf("ends %s %d %s %d\n", this->ends.si_laddr, this->ends.si_lport, this->ends.si_raddr, this->ends.si_rport);
	}
	udp:::receive { printf("udp %d %d\n", args[4]->udp_dport, args[4]->udp_length); }
	ip:::send /args[2]->ip_plength > 8000/ { printf("ip %s %d\n", args[4]->ipv4_protostr, args[4]->ipv4_ttl); }'
expect_output 'sockets and packets' 'ends 127.0.0.1 7101 127.0.0.2 7001
	connect-request 127.0.0.1 7101 127.0.0.2 7001 state-syn-sent
	connect-established 127.0.0.2 7001 127.0.0.1 7101 state-established
	accept-established 127.0.0.1 7101 127.0.0.2 7001 state-established
	ends 127.0.0.1 7104 127.0.0.2 7999
	connect-request 127.0.0.1 7104 127.0.0.2 7999 state-syn-sent
	accept-refused 127.0.0.2 7999 127.0.0.1 7104 state-closed
	connect-refused 127.0.0.2 7999 127.0.0.1 7104 state-syn-sent
	ip UDP 33
	udp 7000 8008
	udp 7000 108'
done_testing
