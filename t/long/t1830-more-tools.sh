#!/usr/bin/env bash
# The tools for short processes, memory, user locks and single probes.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/../live/tools.bash"

KEEPS_REPLAYS=1
ERRANDS=$BUILD/workloads/errands

watch shortlived
! kernel_has types || watch kprobe vfs_write entry 'execname == "clerk"' -e 'stringof(args[0]->f_path.dentry->d_name.name)'
watch kprobe.return -s vfs_read return 'execname == "clerk"'
during "$ERRANDS" office
shows shortlived 'has the CPU time of a child, by name and by parent' \
	'/^Short/ { total = $4 } $1 == "burner" || $1 == worker { print $1, ($2 >= 200 && $2 <= total) }' \
	"burner 1
	$worker 1"
needing types
shows kprobe 'has the arguments and the text of the calls that pass its filter' \
	'NR > 1 && NF { n[$1 " " $6 " " $7]++ } END { for (call in n) print n[call], call }' "3 clerk-$worker 0x3e8) ledger"
shows kprobe.return 'has results and stacks' '/ = / { print $4, $6 } /`'"$(caller_of_vfs_read)"'/ { print "caller" }' \
	$'vfs_read 0x1f4\ncaller\nvfs_read 0x1f4\ncaller'
needing types
run kprobe -v vfs_write
check 'kprobe lists the types of arguments' grep -q 'struct file \*' stdout

if has cachestat 'function filemap_read|generic_file_buffered_read'; then
	watch cachestat -Dn cacher 9999
	during "$ERRANDS" cache
	shows cachestat 'has the hits, misses and dirtied pages' 'NR > 1 && NF { print $1, $2, $3, $4, $5 }' '256 192 64 8 75.0%'
	shows cachestat 'has the size of the cache' 'NR == 2 { print ($7 > 0) }' 1
fi

if has dvmstat 'module dm-mod' 'function __swap_writepage'; then
	dmsetup create --noudevsync swap --table '0 8192 linear /dev/vda 8192'
	swap=/dev/$(ls /sys/block/vda/holders)
	mkswap -q "$swap" && swapon "$swap"
	watch dvmstat -n pager
	during "$ERRANDS" page
	swapoff "$swap" && dmsetup remove --noudevsync swap
	# A page that comes back before it is written out is a minor fault, and otherwise a major one.
	shows dvmstat 'has each kind of fault and of paging' \
		'NR == 1 { split($0, name) } NR > 1 { for (i = 1; i <= NF; i++) n[name[i]] += $i }
		END { print n["re"] + n["maj"], n["mf"] - n["re"], n["epi"], n["epo"], n["apo"], n["fpi"], n["fpo"], n["sy"]
			print (n["api"] >= n["maj"] - 16) }' $'80 800 16 0 64 64 32 6\n1'
fi

# The last unlock of `nested` is a tail call, so its caller is main.
# The last unlock of lock_twice() may be a tail call.
run plockstat -A "$BUILD/workloads/locks"
check 'plockstat has each wait and hold, with the lock and the caller' diff - <(
	awk '$2 ~ /plain|shared|nested/ && $4 > 0 { print $1, $2, $3, $5 }' stdout | sed 's/locks`//g; s/lock_twice/main/' | sort) << 'END'
mutex-hold nested main 1
mutex-hold plain main 1
mutex-hold plain wait_for_locks 1
mutex-wait plain wait_for_locks 1
rwlock-hold shared main 1
rwlock-hold shared wait_for_locks 1
rwlock-wait shared wait_for_locks 1
END

run uprobe -c "$ERRANDS office" -e 'copyinstr(arg0)' libc 'creat' entry 'arg1 == 0600'
check 'uprobe has the arguments and the text' grep -qE '^ +clerk-.* creat(64)?\(0x[0-9a-f]+, 0x180, .*\) ledger$' stdout
run uprobe -sc "$ERRANDS office" libc creat return
check 'uprobe has the result and the stack' test "$(grep -cE ' creat(64)? = 0x3$|errands`(run_office|keep_books)' stdout)" -ge 2

echo nop > tracers
mount --bind tracers "$TRACEFS/available_tracers"
run hwlat
expect_error 'hwlat names what the kernel lacks' CONFIG_HWLAT_TRACER
echo 'hwlat nop' > tracers
run hwlat --explain
umount "$TRACEFS/available_tracers"
check "and fits the kernel's record" grep -q '_hwlat/current_tracer' stdout
done_testing
