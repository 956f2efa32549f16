#!/usr/bin/env bash
# What the other live tests take for granted about the guest.
. "$(dirname "$0")/../lib.sh"

mount_ext4_on_a_loop() {
	modprobe loop &&
		truncate -s 8M image && mkfs.ext4 -q image &&
		mkdir mounted && mount -o loop image mounted && umount mounted
}

check "the kernel is a $SERIES" grep -q "^$SERIES\." /proc/sys/kernel/osrelease
check 'tracefs is mounted' test -w /sys/kernel/tracing/dynamic_events
check 'modules load, by hand and on demand' mount_ext4_on_a_loop
check "the host's files are read-only" test ! -w "$TESTS"
done_testing
