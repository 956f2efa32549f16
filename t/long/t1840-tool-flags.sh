#!/usr/bin/env bash
# The tools' flags for further columns, cgroups and JSON.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/../live/tools.bash"

needs 'the flags of cgroups' cgroups curthread 'events for single calls'

KEEPS_REPLAYS=1
ERRANDS=$BUILD/workloads/errands
mkdir cgroups
mount -t cgroup2 cgroup2 cgroups
mkdir cgroups/shop
in_shop() {
	echo $BASHPID > cgroups/shop/cgroup.procs
	exec "$@"
}

watch execsnoop -Zec errands
watch execsnoop.dump -Ac errands
watch opensnoop -Zgxn clerk
watch opensnoop.json -aZn clerk -f ledger -x oformat=json
watch statsnoop -An clerk
during in_shop "$ERRANDS" office
shows execsnoop 'has the cgroup' 'NR > 1' "shop 0 $worker $$ $ERRANDS office"
shows execsnoop.dump 'has every field' 'NR > 1 && NF { $1 = $1 > 0; print }' "1 shop 0 $worker $$ errands $ERRANDS office"
shows opensnoop 'has the cgroup, and the arguments last' 'NR < 3' \
	"ZONE UID PID FD PATH ARGS
	shop 0 $worker -1 missing $ERRANDS office"
check 'opensnoop names its fields' diff - <(jq -c '.fields // empty | del(.time_us, .walltimestamp)' opensnoop.json.out | uniq) \
	<<< '{"cgroupname":"shop","uid":0,"pid":'$worker',"fd":3,"errno":0,"path":"ledger","pr_psargs":"'"$ERRANDS"' office"}'
shows statsnoop 'has every field' 'NR > 1 && NF { $2 = $2 > 0; print }' "shop 1 0 $worker $$ clerk 0 0 $PWD ledger $ERRANDS office"

watch rwsnoop -Zn clerk
watch rwtop -CZn clerk 9999
watch topsyscall -Csn clerk 9999
watch tpoint -H syscalls sys_enter_write 'args->count == 1000'
during in_shop "$ERRANDS" office
shows rwsnoop 'has the cgroup' 'NR == 2' "shop 0 $worker clerk W 1000 $PWD/ledger"
shows rwtop 'has the cgroup and the load' '/load: [0-9]+\.[0-9][0-9], app_r: 0 KB, app_w: 2 KB/ { print "load" } /clerk/' \
	"load
	shop 0 $worker $$ clerk R 1000
	shop 0 $worker $$ clerk W 3000"
shows topsyscall 'has rates' '/^After/ { s = $2 } $1 == "getpgid" { print ($2 >= int(40 / (s + 1)) && (!s || $2 <= 40 / s)) }' 1
shows tpoint 'takes a filter' '/sys_enter_write/ { print $1 }' "$(printf 'clerk-%s\n' "$worker"{,,})"

watch iosnoop -gid vda
watch iosnoop.dump -Ad vda
watch iotop -CZPd vda 9999
during in_shop "$CHORES" disk
shows iosnoop 'has the instance and the arguments' '$4 == "R"' "0 0 $worker R 3136 4096 <none> $CHORES disk"
shows iosnoop.dump 'has every field' '$11 == "R" { $1 = $1 >= $2; $2 = $3 = $6 = ""; print }' \
	"1 vda 0 0 0 $worker $$ R 3136 4096 <none> <none> <none> chores $CHORES disk"
shows iotop 'has the cgroup and a share' '/PPID/ { print $NF } $9 == "W" { print $1, $3, ($10 <= 100) }' \
	"%I/O
	shop $worker 1"
rmdir cgroups/shop
umount cgroups

find_nap_functions
watch funcgraph -aDm 1 "$NAP" "$SLEEP"
watch funcslower -CP "$NAP" 0
watch funcslower.elapsed "$NAP" 0
watch tcpretrans -l
during "$CHORES" nap 1
shows funcgraph 'has names, and neither durations nor deeper calls' 'NR > 1 && NF { $1 = $1 > 0; $2 = ""; print }' \
	"1 chores $worker | $NAP() {
	1 chores $worker | } /* $NAP */"
elapsed=$(awk '$1 == "chores" { print $3 }' funcslower.elapsed.out)
shows funcslower 'leaves out time asleep' "\$1 == \"chores\" { print (\$3 > 0 && \$3 < $elapsed) }" 1
shows tcpretrans 'has no loss probe where nothing is lost' 'NF { print $NF }' STATE

run dtruss -sb 16m -t getpgid "$CHORES" nap 1
check 'dtruss prints stacks' grep -q 'libc.*`.*getpgid' stdout

run -qc "$ERRANDS office" -n 'syscall::creat:return /pid == $target/ {
		this->me = curthread->t_procp;
		printf("%s %s %s\n", this->me->p_parent->p_user.u_comm, this->me->p_user.u_cdir->v_path,
		    this->me->p_user.u_finfo.fi_list[arg0].uf_file->f_vnode->v_path);
		@[uregs[R_PC]] = count();
	}
	END { printa("%A\n", @); }'
sed -i 's/`.*creat.*/ creat/' stdout
expect_output "curthread has Solaris's members, and %A names a plain key" "dtracefs $PWD $PWD/ledger
	libc.so.6 creat"
done_testing
