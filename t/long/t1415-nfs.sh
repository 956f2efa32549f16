#!/usr/bin/env bash
# io:nfs::, against a server in the same guest.

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"
# shellcheck source=t/live/nfs.bash
. "$TESTS/live/nfs.bash"

needs 'NFS' 'module nfsd' 'module nfsv4' types 'Linux 5.11'

trap 'cd "$SCRATCH"; unmount_nfs remote; cd /; rm -rf "$SCRATCH"' EXIT
mount_nfs remote

cat > workload <<'END'
copy() { dd status=none "$@"; }
copy if=/dev/zero of=remote/data bs=8k count=2 oflag=direct
copy if=remote/data of=/dev/null bs=4k count=1 skip=3 iflag=direct
copy if=/dev/zero of=remote/cached bs=12k count=1 conv=fsync
head -c 2M /dev/zero > remote.served/filler
copy if=/dev/zero of=remote/full bs=4k count=1 oflag=direct
END

run_recorded -q -c 'sh workload' -n '
	io:nfs::start { size[args[0]->b_addr] = args[0]->b_bcount; }
	io:nfs::start, io:nfs::done {
		printf("%s %s%s %d %d %s %s %d\n", probename, args[0]->b_flags & B_READ ? "read" : "write",
		    args[0]->b_flags & B_ASYNC ? "-behind" : "", args[2]->fi_offset, size[args[0]->b_addr],
		    args[2]->fi_pathname, args[1]->dev_name, args[0]->b_error);
	}'
requests="write 0 8192 $PWD/remote/data nfs 0
	write 8192 8192 $PWD/remote/data nfs 0
	read 12288 4096 $PWD/remote/data nfs 0
	write-behind 0 12288 $PWD/remote/cached nfs 0
	write 0 4096 $PWD/remote/full nfs"
expect_lines 'each request starts, with its file' start "$requests 0"
expect_lines 'and is done, with the error of a full disk' 'done' "$requests 28"

done_testing
