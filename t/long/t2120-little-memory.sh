#!/usr/bin/env bash
# With as little memory free as on a small board, profiles and tools work and nothing is killed.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/../live/tools.bash"

available() {
	awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

kills() {
	grep oom_kill /proc/vmstat
}

# leave KIB: takes the rest.
leave() {
	local free
	echo 3 > /proc/sys/vm/drop_caches
	while free=$(available) && ((free > $1)); do
		fallocate -l "$(((free - $1) / 2 + 256))K" "$(mktemp -p hog)"
	done
	echo "# $free KiB are available"
}

mkdir hog
mount -t tmpfs -o size=100% none hog
before=$(kills)

# Linux 6.1 takes 9 MB for each instance, with as many events as Debian has.
leave 75000
watch opensnoop
during cat /etc/passwd
check 'opensnoop works' grep -Eq 'cat .* /etc/passwd$' opensnoop.out
watch execsnoop
during /bin/true one
check 'execsnoop works' grep -q '/bin/true one' execsnoop.out
run dtruss /bin/true
check 'dtruss works' grep -q 'exit_group' stdout stderr

leave 25000
run -qn 'profile-97 { @[ustack()] = count(); }' -c "$BUILD/workloads/stacks spin"
check 'a profile has its stacks' grep -q 'stacks`main' stdout
run -b 16m -qn 'profile-97 { @[ustack()] = count(); }' -c true
expect_error 'buffers that cannot fit are refused' 'and the machine has .* MiB free'

counts_or_refuses() {
	succeeded_with 30 || failed_with 1 'too little memory to trace safely'
}
run -x pushdown=off -qn 'syscall::lseek:entry /execname == "tasks" && arg0 == 777/ { @ = count(); }' -c "$TASKS marks 30"
check 'instances are made only if they fit' counts_or_refuses
sed 's/^/# /' stderr
check 'no process was killed' test "$(kills)" = "$before"
umount hog

done_testing
