#!/usr/bin/env bash
# The static build, under a root that holds only it and busybox.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

STATIC=$BUILD/static/dtracefs
MOUNTS=(proc sys sys/kernel/tracing dev)

check 'it is at most 5 MB' test "$(stat -c %s "$STATIC")" -le 5000000

mkdir -p root/bin
cp "$STATIC" /run/busybox root/bin
for applet in sh dd; do
	ln -s busybox "root/bin/$applet"
done
for folder in "${MOUNTS[@]}"; do
	mkdir -p "root/$folder"
	mount --bind "/$folder" "root/$folder"
done

run_alone() {
	DTRACEFS='env' run -i PATH=/bin /run/busybox chroot root dtracefs "$@"
}

run_alone tools
check 'it has every tool' diff <(cd "$TESTS/../toolkit" && basename -s .d -- *.d) <(cut -d' ' -f1 stdout)

run_alone -c 'dd if=/dev/zero of=/dev/null bs=7 count=50' -qn '
	syscall::write:entry /pid == $target && arg2 == 7/ { @writes = sum(arg2); }
	fbt::vfs_read:entry /pid == $target && args[2] == 7/ { @reads[curthread->comm, fds[0].fi_pathname] = count(); }'
expect_output 'it traces, with kernel types and the D library' $'350\ndd /dev/zero 50'

run_alone dtruss dd if=/no/such/file
check 'a tool runs' grep -q 'open.*/no/such/file.* = -1' stdout

run_alone -Cs /dev/null
expect_error '-C says what it lacks' 'needs a C preprocessor'
umount root/sys/kernel/tracing root/{proc,sys,dev}

DTRACEFS=$STATIC run -c "$BUILD/workloads/functions" -qn 'pid$target::eight:entry { trace(arg7); }'
expect_output 'entry probes need no decoder' -8
DTRACEFS=$STATIC run -c "$BUILD/workloads/functions" -qn 'pid$target::eight:return { trace(arg1); }'
if [ "$HOSTTYPE" = aarch64 ]; then
	expect_output 'nor do return probes on arm64' 20
else
	expect_error 'return probes do, and say so' 'static build has no x86 decoder'
fi
done_testing
