#!/usr/bin/env bash
# Every fsinfo probe fires once for each of a workload's operations, with its file.
# shellcheck disable=SC2016 # $target belongs to D
. "$(dirname "$0")/live.bash"

mkdir top && mount -t tmpfs none top
trap 'cd /; umount "$SCRATCH/top"; rm -rf "$SCRATCH"' EXIT

needing 'security hooks' 'a vfs_readv that is not inlined'
run_recorded -q -c "env -C top $BUILD/workloads/file_operations" -n '
	fsinfo::: { this->is_mine = pid == $target && args[0]->fi_mount == "'"$SCRATCH"'/top"; }
	fsinfo::: /this->is_mine && probename != "lookup"/ {
		printf("\n%s %s", probename, args[0]->fi_pathname);
	}
	fsinfo:::read, fsinfo:::write /this->is_mine/ {
		printf(" %d %d %d", arg1, args[1], args[0]->fi_offset);
	}
	fsinfo:::create /this->is_mine/ {
		printf(" %s %s %s %d", args[0]->fi_dirname, args[0]->fi_name, args[0]->fi_fs,
		    args[0]->fi_oflags & O_ACCMODE);
	}
	fsinfo:::lookup /this->is_mine/ { searched[args[0]->fi_name] = 1; }
	END { printf("\nlookup %d %d %d\n", searched["top"], searched["d"], searched["f"]); }'
sed -i "s|$SCRATCH/top||g" stdout
expect_output 'operations, files, bytes and offsets' '
	mkdir /d
	create /d/f /d f tmpfs 2
	open /d/f
	write /d/f 100 100 0
	write /d/f 30 30 100
	write /d/f 7 7 1000
	read /d/f 17 17 990
	read /d/f 30 30 130
	read /d/f 5 5 160
	read /d/f 0 0 165
	write /d/f 0 0 9223372036854775807
	getattr /d/f
	setattr /d/f
	ioctl /d/f
	space /d/f
	map /d/f
	close /d/f
	open /d
	rename /d/f
	link /d/hard
	symlink /d/soft
	readlink /d/soft
	readdir /d
	remove /d/g
	mkdir /d/e
	rmdir /d/e
	close /d
	lookup 1 1 0'
check 'nothing is lost' test ! -s stderr

rm -rf top/d
needing 'function do_splice' 'a vfs_readv that is not inlined'
run -q -x without=btf -c "env -C top $BUILD/workloads/file_operations" \
	-n 'fsinfo:::write /pid == $target/ { @ = sum(arg1); } fsinfo:::setattr /pid == $target/ { @changes = count(); }'
expect_output 'bytes and counts need no BTF' $'137\n1'
run -x without=btf -n 'fsinfo:::setattr { trace(args[0]->fi_fs); }'
expect_error 'the file does, where its position is not known' 'file of fsinfo:::setattr.*notify_change.*CONFIG_DEBUG_INFO_BTF'
run -n 'fsinfo:::seek'
expect_error 'what Linux cannot give is refused' 'fsinfo:::seek cannot fire.*lseek'

done_testing
