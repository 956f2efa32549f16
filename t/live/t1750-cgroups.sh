#!/usr/bin/env bash
# --cgroup, cgrouppath and nspid.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

FAMILIES=$BUILD/workloads/families
MARKS='syscall::getsid:entry /execname == "families"/'
PATHS="$MARKS"' { printf("%d %s\n", arg0, cgrouppath); }'

run -qc "$FAMILIES mark 1" -n "$MARKS"' { printf("%d %s %s\n", nspid == pid, cgrouppath, cgroupname); }' \
	-c 'sleep 1'
check 'a plain process is at the root' grep -x '1 / /' stdout
if ! kernel_has cgroups; then
	run syscount --cgroup /shop
	expect_error 'a kernel with no cgroups refuses --cgroup' 'no cgroups \(CONFIG_CGROUPS\)'
fi
needs --cgroup cgroups 'pid namespaces'

run -qc "unshare -pf sh -c '$FAMILIES mark 1; $FAMILIES mark 2; :'" -n "$MARKS"' { printf("%d ", nspid); }'
kernel_has types && expect_output 'nspid is that of a process that has long gone' '2 3'

run syscount --cgroup /shop
expect_error 'it needs a mount' 'no cgroup file system is mounted'

mkdir groups old
mount -t cgroup2 none groups
mount -t cgroup -o none,name=old none old
trap 'cd /; find "$SCRATCH"/{groups,old} -mindepth 1 -depth -type d -delete; umount "$SCRATCH"/{groups,old}; rm -rf "$SCRATCH"' EXIT
mkdir -p groups/{shop/till,shopping} old/{a,b}

run syscount --cgroup /shoe
expect_error 'a wrong name is refused' "there is no cgroup '/shoe'"
run -n 'tcp:::send { }' --cgroup /shop
expect_error 'and so is a probe that is no thread of it' 'cannot limit tcp:'
run -qn 'tick-10ms { @[stack()] = count(); trunc(@); trace("over"); exit(0); }' --cgroup /shop
expect_output 'a tick that takes a stack fires though no member runs' over
expect_message 'and says that the stack is empty' 'interrupts nothing.*under --cgroup'
if kernel_has 'function __traceiter_sched_waking' && [ "$HOSTTYPE" = x86_64 ]; then
	for probe in power::cpu_idle block::block_rq_complete sched::sched_waking sched::sched_migrate_task; do
		run -q -n "rawtp:$probe { } BEGIN { exit(0); }" --cgroup /shop
		expect_error "and rawtp:$probe" "cannot limit rawtp:$probe"
	done
fi
status=0
unshare -C "$DTRACEFS" syscount --cgroup /shop 2> stderr || status=$?
expect_error 'and a cgroup namespace' 'not those of this cgroup namespace'

export FIRST=groups/shop/cgroup.procs SECOND=groups/shopping/cgroup.procs THIRD=groups/shop/till/cgroup.procs
IN_SHOP=$'10 /shop\n20 /shop\n30 /shop\n12 /shop/till\n22 /shop/till\n32 /shop/till'
run_recorded -q -c "$FAMILIES move" -n "$PATHS" --cgroup /shop
expect_output 'it has the cgroup and those below, as of each event' "$IN_SHOP"
expect_message 'an empty cgroup is mentioned' 'no process is in the cgroup yet'
run --replay recording.dat -qn 'syscall::getsid:entry { @ = count(); } sdt::: { @others = count(); }' -Z
expect_output 'its recording has nothing of the others' 6
run incident --record unmade.dat --cgroup /shop
expect_error 'incident is refused' 'incident records the whole machine' 2
run -qc "$FAMILIES move" -n "$PATHS" --cgroup "$PWD/groups/shop/" -x without=btf
expect_output 'also by its folder, and with no types' "$IN_SHOP"
run -qc "$FAMILIES move" -n 'syscall::getsid:entry { @ = count(); }' --cgroup shop/till
expect_output 'a count is not left to the kernel' 3
run -qc "$FAMILIES move" --cgroup shop \
	-n 'self int was; pid$target:a.out:mark:entry /arg0 < 20/ { printf("%d %d\n", arg0, self->was); self->was = 1; }'
expect_output "a thread's variables go when it leaves" $'10 0\n12 0'

FIRST=old/a/cgroup.procs SECOND=old/b/tasks THIRD=old/a/tasks run -qc "$FAMILIES move" -n "$PATHS" --cgroup old/a
expect_output 'in an older hierarchy, one thread moves alone' $'10 /a\n20 /a\n30 /a\n21 /a\n12 /a\n22 /a\n32 /a'

run -qn "$PATHS" -c "sh -c 'mkdir groups/late; cd groups/late; exec $FAMILIES into 0'"
kernel_has types && expect_output 'clone3() can put a child in a new cgroup' $'41 /late\n40 /'
run -qn "$PATHS" -c "sh -c 'cd groups/shop; exec $FAMILIES into 2000'" -x without=btf
expect_output 'with no types, /proc says where' $'41 /shop\n40 /'

# inside COMMAND...
inside() {
	sh -c 'echo $$ > groups/shop/till/cgroup.procs; exec "$@"' sh "$@"
}

work_in_and_out() {
	inside dd if=/dev/vda of=/dev/null bs=12288 count=3 iflag=direct status=none
	dd if=/dev/vda of=/dev/null bs=20480 count=5 iflag=direct status=none
	"$BUILD/workloads/incidents" starve 300 > /dev/null
	inside "$BUILD/workloads/incidents" starve 300
	"$BUILD/workloads/network" ipv4 > /dev/null
	inside "$BUILD/workloads/network" ipv4 > /dev/null
}

cat > ends.d <<'END'
#pragma tool summary Ends of I/O, and wake-ups
BEGIN { printf("ready\n"); }
io:::done { @[args[0]->b_bcount] = count(); }
sched:::enqueue /args[0]->pr_name == "incidents"/ { woken[args[0]->pr_lwpid] = 1; }
sched:::on-cpu /execname == "incidents" && woken[tid]/ { printf("ran %d\n", tid); }
END
"$DTRACEFS" ./ends.d --cgroup /shop -x switchrate=10hz > ends.out 2> ends.err &
tracers[ends]=$!
KEEPS_REPLAYS=1 watch iosnoop --cgroup=/shop
watch runqslower --cgroup /shop -x switchrate=10hz 200000
watch tcpconnect --cgroup /shop
! kernel_has 'hist triggers' || watch tcpstates -L 7101 --cgroup /shop
during work_in_and_out
shows ends 'has the ends of its own I/O' '$1 == 12288 || $1 == 20480' '12288 3'
shows ends 'has the wake-ups of its own threads' '$0 == "ran '"$(< said)"'" { n++ } END { print (n > 0) }' 1
shows iosnoop 'has its own I/O' '$6 == "dd" { print $5 }' $'12288\n12288\n12288'
shows runqslower 'has its own wait' '$2 == "incidents" { print $3 }' "$(< said)"
shows tcpconnect 'has one run of the two' '/ 7001$/ { n++ } END { print n }' 1
needing 'hist triggers'
shows tcpstates 'has its own sockets' 'NR > 1 && NF { print $7 }' $'SYN-SENT\nESTABLISHED\nCLOSED'
done_testing
