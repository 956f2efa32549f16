#!/usr/bin/env bash
# The io provider, on ext4 and on a device-mapper volume.
# shellcheck disable=SC2016 # $target belongs to D
. "$(dirname "$0")/live.bash"

needs 'volumes and files' 'module dm-delay'

trap 'cd /; umount -q "$SCRATCH/disk"; dmsetup remove_all; rm -rf "$SCRATCH"' EXIT
modprobe dm-delay
mkdir disk
mkfs.ext4 -qF -b 4096 -E nodiscard,lazy_itable_init=0,lazy_journal_init=0 -J size=4 /dev/vda 32M

# The volume is slow, so that its readers must wait. Its second half fails.
dmsetup create --noudevsync slow <<'END'
0 2048 delay /dev/vda 200000 300
2048 2048 error
END
volume=/dev/$(ls /sys/block/vda/holders)

cat > workload <<'END'
copy() { dd status=none "$@"; }
copy if="$1" of=/dev/null bs=4k count=2 skip=1 iflag=direct
copy if=/dev/zero of="$1" bs=8k count=1 seek=4 oflag=direct
copy if="$1" of=/dev/null bs=4k count=1 skip=300 iflag=direct 2> /dev/null
dmsetup remove --noudevsync slow

mount /dev/vda disk
mkdir disk/d
copy if=/dev/zero of=disk/d/direct bs=16k count=3 oflag=direct
copy if=/dev/zero of=disk/d/cached bs=64k count=4 conv=fsync
copy if=disk/d/cached iflag=nocache count=0
cat disk/d/cached > /dev/null
umount disk
END

run_recorded -q -c "sh workload $volume" -n '
	io:::start {
		at[args[0]->b_edev, args[0]->b_blkno] = arg0;
		size[args[0]->b_addr] = args[0]->b_bcount;
		@count["started"] = count();
	}
	io:genunix::done {
		@count[at[args[0]->b_edev, args[0]->b_blkno] == arg0 &&
		    size[args[0]->b_addr] == args[0]->b_bcount ? "paired" : "unpaired"] = count();
		size[args[0]->b_addr] = 0;
	}
	io::: { this->way = args[0]->b_flags & B_READ ? "R" : args[0]->b_flags & B_WRITE ? "W" : "?"; }
	io:::start, io:::done /args[2]->fi_name != "<none>"/ {
		@bytes[probename, probename == "start" ? execname : "-", this->way,
		    args[2]->fi_pathname] = sum(args[0]->b_bcount);
	}
	io:::start /args[2]->fi_name == "direct"/ {
		printf("direct %d %d %s %s %s %s %s %s %d %d %d\n", args[2]->fi_offset,
		    args[0]->b_bufsize, args[2]->fi_dirname, args[2]->fi_fs, args[2]->fi_mount,
		    args[1]->dev_statname, args[1]->dev_name, args[1]->dev_pathname,
		    args[1]->dev_major, args[1]->dev_minor, args[1]->dev_instance);
	}
	io:::start /args[2]->fi_name == "cached"/ { @first[this->way] = min(args[2]->fi_offset); }
	io:::start /args[2]->fi_name == "<none>" && execname == "mount"/ { printf("metadata\n"); }
	io:::start, io:::done /args[1]->dev_statname != "vda" ||
	    (args[0]->b_blkno >= 200000 && args[0]->b_blkno < 202048)/ {
		printf("volume %s %s %s %d %d %x %d %d\n", probename, args[1]->dev_name, this->way,
		    args[0]->b_blkno, args[0]->b_bcount, args[0]->b_flags & (B_BUSY | B_DONE | B_ERROR),
		    args[0]->b_error, args[0]->b_resid);
	}
	io:::wait-start { self->buffer = arg0; @count["waits"] = count(); }
	io:::wait-done /self->buffer == arg0/ { self->buffer = 0; @count["woken"] = count(); }
	io:::wait-done /args[1]->dev_statname != "vda"/ {
		printf("waited %s %s %d\n", execname, this->way, args[0]->b_blkno);
		printf("woke %d %x\n", args[0]->b_blkno, args[0]->b_flags & (B_BUSY | B_DONE));
	}
	END {
		printa("bytes %s %s %s %s %@d\n", @bytes);
		printa("first %s %@d\n", @first);
		printa("count %s %@d\n", @count);
	}'
check 'nothing is lost or unmatched' test "$status" = 0 -a ! -s stderr
sed -i "s|$SCRATCH||g" stdout

# lines LABEL: those that start with it, without it.
lines() {
	sed -n "s/^$1 //p" stdout
}

check 'every start has its own done' test "$(lines 'count started')" = "$(lines 'count paired')" -a \
	-n "$(lines 'count paired')" -a -z "$(lines 'count unpaired')"
check 'bytes are charged to their submitter and their file' diff - <(lines bytes | sort) <<'END'
done - R /disk/d/cached 262144
done - W /disk/d/cached 262144
done - W /disk/d/direct 49152
start cat R /disk/d/cached 262144
start dd W /disk/d/cached 262144
start dd W /disk/d/direct 49152
END
check 'offsets, mounts and devices' diff <(lines direct) <(for offset in 0 16384 32768; do
	echo "$offset 16384 /disk/d ext4 /disk vda virtblk /dev/vda $(tr : ' ' < /sys/block/vda/dev) 0"
done)
check 'cached data has offsets too' diff <(lines first | sort) - <<< $'R 0\nW 0'
check 'metadata has no file' grep -qx metadata stdout
check 'a volume is counted once, and errors are reported' diff - <(lines volume) <<'END'
start device-mapper R 8 4096 1 0 0
done device-mapper R 8 4096 2 0 0
start device-mapper R 16 4096 1 0 0
done device-mapper R 16 4096 2 0 0
start device-mapper W 64 8192 1 0 0
done device-mapper W 64 8192 2 0 0
start device-mapper R 2400 4096 1 0 0
done device-mapper R 2400 4096 6 5 4096
END
check 'waits name their buffer' diff <(lines waited | uniq) - <<< $'dd R 8\ndd R 16\ndd W 64'
check 'which is done once it has completed' grep -qx 'woke [0-9]* 2' stdout
check 'every wait ends' test "$(lines 'count waits')" = "$(lines 'count woken')"

cat > kinds <<'END'
dd if=/dev/vda of=/dev/null bs=20k count=1 iflag=direct status=none
mount /dev/vda disk
dd if=/dev/zero of=disk/direct bs=28k count=1 oflag=direct status=none
dd if=/dev/zero of=disk/cached bs=36k count=1 conv=fsync status=none
umount disk
END
run_recorded -q -c 'sh kinds' -n 'io:::start, io:::done /args[0]->b_flags & (B_PHYS | B_PAGEIO)/ {
	printf("%s %d %x\n", probename, args[0]->b_bcount / 1024, args[0]->b_flags & (B_PHYS | B_PAGEIO)); }'
expect_output 'direct I/O has B_PHYS, cached data B_PAGEIO, and metadata neither' 'start 20 20
done 20 20
start 28 20
done 28 20
start 36 10
done 36 10'
run -x without=kprobe -n 'io:::start /args[0]->b_flags & B_PHYS/'
expect_error 'those flags need kprobes' 'B_PHYS and B_PAGEIO cannot be known: .*CONFIG_KPROBE_EVENTS'

run -q -x without=btf,kprobe,eprobe -c 'dd if=/dev/vda of=/dev/null bs=8k count=3 iflag=direct status=none' \
	-n 'io:::start /pid == $target/ { mine[arg0] = 1; }
	io:::done /mine[arg0]/ { printf("%s %d %d\n", args[1]->dev_statname, args[0]->b_blkno, args[0]->b_bcount); }'
expect_output 'buffers and devices need only tracepoints' $'vda 0 8192\nvda 16 8192\nvda 32 8192'
run -x without=kprobe -n 'io:::wait-start'
expect_error 'waits need kprobes' 'CONFIG_KPROBE_EVENTS'

done_testing
