#!/usr/bin/env bash
# What the other live tests take for granted about the guest.
. "$(dirname "$0")/safety.bash"

mount_ext4_on_a_loop() {
	modprobe loop &&
		truncate -s 8M image && mkfs.ext4 -q image &&
		mkdir mounted && mount -o loop image mounted && umount mounted
}

# is_noticed FILE CHANGE UNDO
is_noticed() {
	local during
	echo "$2" >> "$TRACEFS/$1"
	during=$(tracefs_state)
	echo "$3" >> "$TRACEFS/$1"
	diff <(echo "$before") <(echo "$during") | grep "^> $1:"
}

release=${KERNEL%%-*}
[[ $release != [0-9]* || $KERNEL == */* ]] || check "the kernel is a $release" grep -q "^$release\." /proc/sys/kernel/osrelease
check 'tracefs is mounted' test -w $TRACEFS/$PROBE_FILE
if has 'modules load' 'module loop'; then
	check 'modules load, by hand and on demand' mount_ext4_on_a_loop
fi
check "the host's files are read-only" test ! -w "$TESTS"

before=$(tracefs_state)
check 'a probe that is left would be noticed' is_noticed $PROBE_FILE 'p:other/tool vfs_read' -:other/tool
check 'so would a trigger' is_noticed events/task/task_rename/trigger traceon '!traceon'
check 'a filter' is_noticed events/task/task_rename/filter 'pid == 1' 0
check 'and a setting' is_noticed tracing_on 0 1
done_testing
