#!/usr/bin/env bash
# The tcp, udp and ip providers. A stalled guest may repeat a segment, so most lines are sets.
# shellcheck disable=SC2016

# shellcheck source=t/live/network.bash
. "$(dirname "$0")/network.bash"

needs 'every kind of packet' types IPv6 'network namespaces'

cat > packets.d <<'PROGRAM'
tcp:::connect-*, tcp:::accept-* /args[3]->tcps_lport % 100 != 7/ {
	@opened[probename, args[2]->ip_ver, args[2]->ip_saddr, args[4]->tcp_sport, args[2]->ip_daddr,
	    args[4]->tcp_dport, args[4]->tcp_flags & (TH_SYN | TH_ACK | TH_RST),
	    tcp_state_string[args[3]->tcps_state], args[1]->cs_cid != 0] = count();
}
tcp:::connect-request { client[args[1]->cs_cid] = args[4]->tcp_sport; first[args[4]->tcp_sport] = args[4]->tcp_seq; }
tcp:::connect-established { offered = args[4]->tcp_window; printf("connection %d %d\n", client[args[1]->cs_cid], args[4]->tcp_ack - first[args[4]->tcp_dport]); }
tcp:::send, tcp:::receive {
	@segments[probename] = count();
	this->size = args[2]->ip_plength - args[4]->tcp_offset;
}
tcp:::send, tcp:::receive /this->size/ {
	@data[probename, args[3]->tcps_laddr, args[3]->tcps_lport, args[3]->tcps_raddr, args[3]->tcps_rport, this->size] = count();
}
tcp:::send /this->size == 1000 && !sent[args[4]->tcp_sport]++/ {
	printf("sender %d %d %d %d %d %d %d %d %d %d\n", args[4]->tcp_seq - first[args[4]->tcp_sport], args[3]->tcps_snxt == args[4]->tcp_seq,
	    args[3]->tcps_suna == args[4]->tcp_seq, args[3]->tcps_rack == args[4]->tcp_ack, args[3]->tcps_cwnd / args[3]->tcps_mss,
	    args[3]->tcps_rcv_ws && args[3]->tcps_rwnd >> args[3]->tcps_rcv_ws == args[4]->tcp_window,
	    args[4]->tcp_hdr->dest == htons(args[4]->tcp_dport), args[3]->tcps_local,
	    args[3]->tcps_snd_ws == args[3]->tcps_rcv_ws && args[3]->tcps_swnd == offered, args[3]->tcps_cwnd_ssthresh == 0xffffffff);
}
tcp:::receive /this->size == 1000 && !got[args[4]->tcp_sport]++/ { printf("receiver %d\n", args[3]->tcps_rnxt - first[args[4]->tcp_sport]); }
tcp:::send /args[4]->tcp_sport == 7001 && args[4]->tcp_flags & TH_SYN && !answered++/ {
	printf("part %s %d %d\n", tcp_state_string[args[3]->tcps_state], args[3]->tcps_snxt - args[4]->tcp_seq, args[3]->tcps_rnxt - args[4]->tcp_ack);
}
tcp:::receive /args[4]->tcp_dport == 7007 && args[4]->tcp_flags & TH_FIN && !finished++/ {
	printf("part %s %d %d\n", tcp_state_string[args[3]->tcps_state], args[3]->tcps_snxt - args[4]->tcp_ack, args[3]->tcps_rnxt - args[4]->tcp_seq);
}
tcp:::state-change /args[3]->tcps_lport == 7001 || args[3]->tcps_lport == 7102/ {
	printf("%d %s %s %d %s %s\n", args[3]->tcps_lport, args[3]->tcps_laddr, args[3]->tcps_raddr, args[3]->tcps_rport,
	    tcp_state_string[args[5]->tcps_state], tcp_state_string[args[3]->tcps_state]);
}
udp::: /args[4]->udp_sport == 7100/ {
	printf("udp %s %s %d %s %d %d %d %s %d\n", probename, args[2]->ip_saddr, args[4]->udp_sport, args[2]->ip_daddr,
	    args[4]->udp_dport, args[2]->ip_plength, args[4]->udp_length, args[3]->udps_laddr, args[3]->udps_lport);
}
ip::: { @packets[probename, args[2]->ip_ver] = count(); @devices[args[3]->if_name, args[3]->if_local] = count(); }
ip::: { namespace = args[3]->if_ipstack; }
ip::: /args[2]->ip_plength > 8000/ {
	printf("ip %s %s %s %d / %d %d %d %d %d %d %s %s / %d %d %d %d %s %s\n", probename, args[2]->ip_saddr, args[2]->ip_daddr,
	    args[2]->ip_plength, args[4]->ipv4_ver, args[4]->ipv4_ihl, args[4]->ipv4_tos, args[4]->ipv4_length,
	    args[4]->ipv4_flags, args[4]->ipv4_ttl, args[4]->ipv4_protostr, args[4]->ipv4_daddr, args[5]->ipv6_ver,
	    args[5]->ipv6_tclass, args[5]->ipv6_plen, args[5]->ipv6_hlim, args[5]->ipv6_nextstr, args[5]->ipv6_saddr);
}
END {
	setopt("aggsortkey");
	printa("opened %s %d %s %d %s %d %#x %s %d\n", @opened);
	printa("data %s %s %d %s %d %d\n", @data);
	printa("segments %s %@d\n", @segments);
	printa("packets %s %d %@d\n", @packets);
	printf("namespace net:[%u]\n", namespace);
	printa("device %s %d\n", @devices);
}
PROGRAM
run_recorded -qs packets.d -c "$NETWORK behave"
check 'nothing is dropped, and no read fails' test "$status" = 0 -a ! -s stderr

expect_lines 'each way to open a connection has its segment' opened '
	accept-established 4 127.0.0.1 7101 127.0.0.2 7001 0x10 state-established 1
	accept-established 4 127.0.0.1 7103 127.0.0.2 7003 0x10 state-established 1
	accept-established 6 ::1 7102 ::1 7002 0x10 state-established 1
	accept-refused 4 127.0.0.2 7999 127.0.0.1 7104 0x14 state-closed 0
	accept-refused 6 ::1 7999 ::1 7105 0x14 state-closed 0
	connect-established 4 127.0.0.2 7001 127.0.0.1 7101 0x12 state-established 1
	connect-established 4 127.0.0.2 7003 127.0.0.1 7103 0x12 state-established 1
	connect-established 6 ::1 7002 ::1 7102 0x12 state-established 1
	connect-refused 4 127.0.0.2 7999 127.0.0.1 7104 0x14 state-syn-sent 1
	connect-refused 6 ::1 7999 ::1 7105 0x14 state-syn-sent 1
	connect-request 4 127.0.0.1 7101 127.0.0.2 7001 0x2 state-syn-sent 1
	connect-request 4 127.0.0.1 7103 127.0.0.2 7003 0x2 state-syn-sent 1
	connect-request 4 127.0.0.1 7104 127.0.0.2 7999 0x2 state-syn-sent 1
	connect-request 6 ::1 7102 ::1 7002 0x2 state-syn-sent 1
	connect-request 6 ::1 7105 ::1 7999 0x2 state-syn-sent 1'
expect_lines 'cs_cid follows a connection' connection $'7101 1\n7102 1\n7103 1\n7107 1\n7107 1'
expect_lines 'data has its size and its two ends' data '
	receive 127.0.0.1 7101 127.0.0.2 7001 300
	receive 127.0.0.1 7103 127.0.0.2 7003 300
	receive 127.0.0.2 7001 127.0.0.1 7101 1000
	receive 127.0.0.2 7003 127.0.0.1 7103 1000
	receive ::1 7002 ::1 7102 1000
	receive ::1 7102 ::1 7002 300
	send 127.0.0.1 7101 127.0.0.2 7001 1000
	send 127.0.0.1 7103 127.0.0.2 7003 1000
	send 127.0.0.2 7001 127.0.0.1 7101 300
	send 127.0.0.2 7003 127.0.0.1 7103 300
	send ::1 7002 ::1 7102 300
	send ::1 7102 ::1 7002 1000'
expect_lines "the sender's state agrees with its header" sender "$(yes '1 1 1 1 10 1 1 1 1 1' | head -n 3)"
expect_lines 'a receiver knows its sequence numbers' receiver $'1\n1\n1'
expect_lines 'so do a request and a time-wait entry' part $'state-syn-received 1 0\nstate-time-wait 0 0'
expect_lines 'a client goes through its states' 7102 '
	::1 ::1 7002 state-closed state-syn-sent
	::1 ::1 7002 state-syn-sent state-established
	::1 ::1 7002 state-established state-fin-wait-1
	::1 ::1 7002 state-fin-wait-1 state-fin-wait-2
	::1 ::1 7002 state-fin-wait-2 state-time-wait
	::1 ::1 7002 state-time-wait state-closed'
expect_lines 'a server goes through its states' '7001 127.0.0.2 127.0.0.1 7101' '
	state-listen state-syn-received
	state-syn-received state-established
	state-established state-close-wait
	state-close-wait state-last-ack
	state-last-ack state-closed'
expect_lines 'so does its listener' '7001 127.0.0.2 0.0.0.0 0' \
	$'state-closed state-listen\nstate-listen state-closed'
expect_lines 'datagrams are seen, also past an extension header' udp '
	send 127.0.0.1 7100 127.0.0.2 7000 8008 8008 127.0.0.1 7100
	receive 127.0.0.1 7100 127.0.0.2 7000 8008 8008 127.0.0.2 7000
	send 127.0.0.1 7100 127.0.0.2 7000 108 108 127.0.0.1 7100
	receive 127.0.0.1 7100 127.0.0.2 7000 108 108 127.0.0.2 7000
	send 127.0.0.1 7100 127.0.0.2 7999 18 18 127.0.0.1 7100
	send ::1 7100 ::1 7000 8008 8008 ::1 7100
	receive ::1 7100 ::1 7000 8008 8008 ::1 7000
	send ::1 7100 ::1 7000 108 108 ::1 7100
	receive ::1 7100 ::1 7000 108 108 ::1 7000
	send ::1 7100 ::1 7999 18 18 ::1 7100'
expect_lines 'IP headers are translated' ip '
	send 127.0.0.1 127.0.0.2 8008 / 4 20 40 8028 4 33 UDP 127.0.0.2 / 0 0 0 0 <null> <null>
	receive 127.0.0.1 127.0.0.2 8008 / 4 20 40 8028 4 33 UDP 127.0.0.2 / 0 0 0 0 <null> <null>
	send ::1 ::1 8008 / 0 0 0 0 0 0 <null> <null> / 6 72 8008 44 UDP ::1
	receive ::1 ::1 8008 / 0 0 0 0 0 0 <null> <null> / 6 72 8008 44 UDP ::1'
expect_lines 'every packet is on the loopback' device 'lo 1'
expect_lines "of the workload's namespace" namespace "$(cat namespace)"

read_counters
segments=${counters[TcpInSegs]} ipv4=${counters[IpInReceives]} ipv6=${counters[Ip6InReceives]}
expect_lines 'each segment is seen once each way' segments "receive $segments
	send $segments"
expect_lines 'so is each packet' packets "receive 4 $ipv4
	receive 6 $ipv6
	send 4 $ipv4
	send 6 $ipv6"

run -qn 'tcp:::send /args[4]->tcp_flags == TH_SYN/ { sent++; } tcp:::receive /args[4]->tcp_flags == TH_SYN/ { got++; }
	END { printf("%d %d", sent > 1, sent - got); }' -c "$NETWORK repeat-syn"
expect_output 'a repeated SYN is received again' '1 0'

run -x without=btf,kprobe -qn 'tcp:::state-change /args[3]->tcps_lport == 7104/ {
	printf("%s %s\n", args[3]->tcps_raddr, tcp_state_string[args[3]->tcps_state]); }' \
	-c "$NETWORK behave"
expect_output 'state-change needs neither BTF nor kprobes' $'127.0.0.2 state-syn-sent\n127.0.0.2 state-closed'
run -x without=kprobe -n 'udp:::receive'
expect_error 'datagrams need kprobes' 'udp:::receive cannot fire.*CONFIG_KPROBE_EVENTS'

# The server's sockets are older than the run, but for the one that it accepts.
cat > server.py <<'END'
import socket
listener = socket.create_server(("127.0.0.1", 7200))
datagrams = socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(("127.0.0.1", 7200))
open("listening", "w").close()
peer = listener.accept()[0]
peer.send(b"a")
peer.recv(1)
END
python3 -S server.py &
server=$!
while_running "$server" test -e listening
run_recorded -q -c "bash -c 'echo > /dev/udp/127.0.0.1/7200; read -rn 1 < /dev/tcp/127.0.0.1/7200'" -n '
	inline string whose[pid_t id] = id == $target ? "client" : id == $1 ? "server" : lltostr(id);
	tcp:::connect-request, tcp:::accept-established, udp:::send, udp:::receive {
		printf("%s %s %s\n", probeprov, probename, whose[args[1]->cs_pid]); }
	tcp:::send, tcp:::receive /args[2]->ip_plength > args[4]->tcp_offset/ {
		printf("data %s %s\n", probename, whose[args[1]->cs_pid]); }' "$server"
wait "$server"
expect_output "cs_pid is the socket's process, whichever is running" 'udp send client
udp receive server
tcp connect-request client
tcp accept-established -1
data send server
data receive client'
done_testing
