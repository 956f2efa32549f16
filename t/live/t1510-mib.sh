#!/usr/bin/env bash
# The mib provider, against the kernel's own counters.

# shellcheck source=t/live/network.bash
. "$(dirname "$0")/network.bash"

needs 'the counters' types IPv6 'network namespaces'

# A probe that never fired has no line, so a total of 0 cannot pass.
expected_totals() {
	local name ipv4 ipv6
	for name in ActiveOpens PassiveOpens EstabResets InSegs OutSegs RetransSegs OutRsts; do
		echo "tcp$name ${counters[Tcp$name]}"
	done
	for name in InDatagrams OutDatagrams NoPorts; do
		ipv4=${counters[Udp$name]} ipv6=${counters[Udp6$name]}
		echo "udp$name $((ipv4 + ipv6))"
	done
	for name in {In,Out}{Msgs,DestUnreachs,Echos,ParmProbs,Redirects,TimeExcds,Timestamps} \
		In{Echo,Timestamp}Reps; do
		echo "icmp$name ${counters[Icmp$name]}"
	done
	echo "udpInErrors ${counters[UdpRcvbufErrors]}"
	[ -n "$omission" ] || echo "udpInCksumErrs ${counters[UdpInCsumErrors]}"
	echo "ipInReceives ${counters[IpInReceives]}"
	echo "ipOutRequests ${counters[IpOutRequests]}"
	echo "ipv6InReceives ${counters[Ip6InReceives]}"

	# Linux miscounts or lacks these.
	echo 'icmpOutEchoReps 2'
	echo 'icmpOutTimestampReps 3'
	echo 'udpOutErrors 1'
	# Three connections carry 1,300 bytes each, and one is mishandled.
	echo 'tcpOutDataSegs 7'
	echo "tcpOutDataBytes $((3 * 1300 + 700))"
	echo "tcpInDataInorderBytes $((3 * 1300 + 150))"
	echo 'tcpInDataUnorderBytes 30'
	echo 'tcpInDataDupBytes 50'
	echo "tcpRetransBytes $((700 * counters[TcpRetransSegs]))"
}

omission=''
given udpInCksumErrs 'the kernel gives no reason for dropping a packet' \
	grep -q 'field:.* reason;' $TRACEFS/events/skb/kfree_skb/format ||
	omission="dtracefs: left out 1 of mib's probes, which this kernel cannot give: mib:::udpInCksumErrs \
cannot fire: the event skb:kfree_skb has no field 'reason' in this kernel"

run_recorded -qn 'mib::: { @[probename] = sum(arg0); } END { printa("%s %@d\n", @); }' -c "$NETWORK misbehave"
check 'nothing is dropped' test "$status" = 0 -a "$(< stderr)" = "$omission"
read_counters
expected_totals | sort > expected
check 'each total is right' diff -u expected <(squeeze < stdout | sort)

run -lP mib
check 'every probe that is listed was checked' \
	diff -u <(cut -d ' ' -f 1 expected) <(awk 'NR > 1 { print $NF }' stdout | sort)
run -n 'mib:::tcpInErrs'
expect_error 'a counter with no site is refused' 'mib:::tcpInErrs cannot fire: no one function'
done_testing
