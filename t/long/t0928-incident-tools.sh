#!/usr/bin/env bash
# More tools answer from an incident's recording as they do live; and incidents of other shapes.
# shellcheck disable=SC2016

# shellcheck source=t/live/incident.bash
. "$(dirname "$0")/../live/incident.bash"

INCIDENTS=$BUILD/workloads/incidents
NETWORK=$BUILD/workloads/network

run incident --record incident.dat --explain
mv stderr plan.err
is_kept() {
	! grep -q "left out $1:" plan.err
}
# Each tool, its flags, what is compared, and a pattern that this must have.
rows='statsnoop;-el -n chores;1;-1 +2 .*missing
killsnoop;-s -n chores;1;SIGTERM
exitsnoop;-n chores;{ $4 = "" } 1;chores .* 7
dtruss;-n chores;1;getpgid
procsystime;-c -n chores;1;getpgid +4[01]
rwsnoop;-n chores;1;W +3000 .*name
rwtop;-C -n chores 9999;/chores/;chores
filetop;-C -n incidents 9999;/ledger/;3000 +W .*ledger
fileslower;-n incidents 0;{ $1 = $6 = "" } 1;write 3000 .*ledger
faults;-n chores;1;chores
bitesize;-d vda;1;8192 .* 4
seeksize;-d vda;1;1024 .* 1
iopattern;-d vda 9999;1;40 +60 +5
tcpaccept;-n network;1;127.0.0.1 +7101
tcptop;-C -n network 9999;/network/;300 +1000
tcplife;-n network;{ $NF = "" } 1;7101 .* 1000 300
tcpstates;-L 7101;{ $1 = $NF = "" } 1;SYN-SENT ESTABLISHED
tcpdrop;-P 7104;/^ *[0-9]+\./ { $1 = "" } 1;tcp_v4_rcv
capable;-n incidents;{ $1 = "" } /CHROOT/;CAP_SYS_CHROOT denied
gethostlatency;-n incidents;{ $1 = $4 = "" } 1;failed no number'

while IFS=';' read -r tool flags _; do
	# shellcheck disable=SC2086 # several words
	! is_kept "$tool" || beside "$tool" $flags
done <<< "$rows"
watch incident --record incident.dat
during bash -c '"$0" files; "$0" disk; "$1" ipv4; "$2" files 50; "$2" lose-rights; "$2" look-up' \
	"$CHORES" "$NETWORK" "$INCIDENTS"
while IFS=';' read -r -u 3 tool _ program pattern; do
	if is_kept "$tool"; then
		agrees "$tool" "$program" "$pattern"
	else
		run "$tool" --duration 1
		check "$tool is left out, as it is refused live" test "$status" = 1
		ask "$tool"
		check 'and its replay is refused' test "$status" = 1
	fi
done 3<<< "$rows"

run incident --record incident.dat -c "$CHORES nap 3" syscount opensnoop
ask syscount -c "$CHORES" nap 3
check "a tool's command stands for that of the incident" grep -qE '^getpgid +1$' stdout
ask execsnoop
expect_error 'a tool that was not named is refused' 'recording lacks'

run incident --record incident.dat --duration 1 killsnoop
check 'a duration ends it' test "$status" = 0
ask syscount
expect_error 'a tool does not count the few calls that another needed' 'has only some of syscall:::entry'

run incident --record incident.dat -x without=kprobe,btf -c "$CHORES files" errinfo tcpconnect opensnoop
expect_message 'a tool that the kernel cannot serve is left out' 'left out tcpconnect: .*CONFIG_KPROBE'
ask errinfo -cn chores
check 'and the rest is recorded' grep -qE 'kill +3 +1 ' stdout
done_testing
