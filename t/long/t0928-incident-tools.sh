#!/usr/bin/env bash
# More tools answer from an incident's recording as they do live; and incidents of other shapes.
# shellcheck disable=SC2016

# shellcheck source=t/live/incident.bash
. "$(dirname "$0")/../live/incident.bash"

INCIDENTS=$BUILD/workloads/incidents
NETWORK=$BUILD/workloads/network

# Each tool, its flags, what is compared, and a pattern that this must have.
rows='statsnoop;-el -n chores;1;-1 +2 .*missing
killsnoop;-s -n chores;1;SIGTERM
exitsnoop;-n chores;{ $4 = "" } 1;chores .* 7
dtruss;-n chores;1;getpgid
procsystime;-c -n chores;1;getpgid +4[01]
rwsnoop;-n chores;1;W +3000 .*name
rwtop;-C -n chores 9999;/chores/;chores
filetop;-C -n incidents 9999;/ledger/;3000 .* W .*ledger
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

# compare ROWS COMMAND...: a few at a time, since each tracer's work is traced by the others.
compare() {
	local tool flags program pattern
	while IFS=';' read -r tool flags _; do
		# shellcheck disable=SC2086 # several words
		beside "$tool" $flags
	done < <(sed -n "$1p" <<< "$rows")
	watch incident --record incident.dat
	during "${@:2}"
	shows incident 'has run' '{ print $1 }' Recording...
	while IFS=';' read -r -u 3 tool _ program pattern; do
		if grep -q "left out $tool:" incident.err; then
			ask "$tool"
			check "$tool is left out and refused, as it is live" test "$status ${statuses[$tool]}" = '1 1'
		else
			agrees "$tool" "$program" "$pattern"
		fi
	done 3< <(sed -n "$1p" <<< "$rows")
}
compare 1,7 "$CHORES" files
compare 8,13 bash -c '"$0" disk; "$1" files 50' "$CHORES" "$INCIDENTS"
compare '14,$' bash -c '"$0" ipv4; "$1" lose-rights; "$1" look-up' "$NETWORK" "$INCIDENTS"

run incident --record incident.dat -c "$CHORES nap 3" syscount opensnoop
ask syscount -c "$CHORES" nap 3
check "a tool's command stands for that of the incident" grep -qE '^getpgid +1$' stdout
ask execsnoop
expect_error 'a tool that was not named is refused' 'recording lacks'

# The shell gets its name, folder and descriptor long before the part that is kept.
cat > early.sh << 'END'
printf early > /proc/self/comm
mkdir inner && cd inner && exec 5> log
dd if=/dev/zero of=/dev/null bs=1 count=15000 status=none
echo late >&5
: < missing
END
run incident --record incident.dat -x recordsize=300k -c 'bash early.sh' rwsnoop opensnoop runqlat syscount
check 'a ring keeps within its size' test "$(wc -c < incident.dat)" -le 307200
ask opensnoop -cgxn early
expect_message 'and has lost its start' 'had no room'
check 'but not the name, folder and arguments of then' grep -qE " -1 $PWD/inner +missing +bash early.sh" stdout
ask rwsnoop -n early
check 'nor the descriptors' grep -qE " W +5 $PWD/inner/log$" stdout
ask runqlat
check 'a tool that keeps variables goes on' grep -q @ stdout
sed 's/^/# /' stderr

run incident --record incident.dat --duration 1 killsnoop
check 'a duration ends it' test "$status" = 0
ask syscount
expect_error 'a tool does not count the few calls that another needed' 'has only some of syscall:::entry'

run incident --record incident.dat -x without=kprobe,btf -c "$CHORES files" errinfo tcpconnect opensnoop
expect_message 'a tool that the kernel cannot serve is left out' 'left out tcpconnect: .*CONFIG_KPROBE'
ask errinfo -cn chores
check 'and the rest is recorded' grep -qE 'kill +3 +1 ' stdout
done_testing
