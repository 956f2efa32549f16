#!/usr/bin/env bash
# The static build, in a guest that holds only it and busybox. The arguments are kernels.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

STATIC=$BUILD/static/dtracefs

# boot [FLAG]... < SCRIPT: in it, `keep NAME ARGUMENT...` runs dtracefs, for `recall NAME` here.
boot() {
	rm -rf kept
	{
		echo 'keep() { to=$OUT/$1; shift; dtracefs "$@" > $to.stdout 2> $to.stderr; echo $? > $to.status; }'
		cat
	} > script
	check "$kernel boots${*:+ with $2}" "$TESTS/guest/run" -k "$kernel" -t 900 -b "$STATIC" -o kept "$@" < script
}

recall() {
	cat "kept/$1.stdout" > stdout
	cat "kept/$1.stderr" > stderr
	status=$(cat "kept/$1.status")
}

check 'it is at most 5 MB' test "$(stat -c %s "$STATIC")" -le 5000000

for kernel; do
	boot << 'END'
DD='dd if=/dev/zero of=/dev/null bs=7 count=50'
keep tools tools
keep unmounted -n syscall:::entry
mount -t tracefs tracefs /sys/kernel/tracing
keep traced -c "$DD" --record /run.dat -qn '
	syscall::write:entry /pid == $target && arg2 == 7/ { @writes = sum(arg2); }
	fbt::vfs_read:entry /pid == $target && args[2] == 7/ { @reads[curthread->comm, fds[0].fi_pathname] = count(); }'
keep replayed --replay /run.dat -qn 'syscall::write:entry /arg2 == 7/ { @ = count(); }'
keep tool dtruss dd if=/no/such/file
keep preprocessed -Cs /dev/null
dtracefs --emit-sh -qn 'syscall::write:entry /execname == "dd" && arg2 == 7/ { @ = sum(arg2); }' > /count.sh
sh /count.sh $DD > $OUT/script.stdout 2> $OUT/script.stderr
echo $? > $OUT/script.status
keep clean clean
ls /sys/kernel/tracing/events/sched/sched_switch > $OUT/event-files
cat /sys/kernel/tracing/buffer_size_kb > $OUT/top-level-kb
END
	recall tools
	check 'it has every tool' diff <(cd "$TESTS/../toolkit" && basename -s .d -- *.d) <(cut -d' ' -f1 stdout)
	recall unmounted
	expect_error 'it says how to mount tracefs' 'mount -t tracefs tracefs /sys/kernel/tracing'
	recall traced
	expect_output 'it traces, with kernel types and the D library' $'350\ndd /dev/zero 50'
	recall replayed
	expect_output 'it replays what it has recorded' 50
	recall tool
	check 'a tool runs' grep -q 'open.*/no/such/file.* = -1' stdout
	recall preprocessed
	expect_error '-C says what it lacks' 'needs a C preprocessor'
	if grep -qx hist kept/event-files; then
		recall script
		expect_output 'a script of --emit-sh runs' 350
	else
		skip 'a script of --emit-sh runs' 'the kernel has no hist triggers'
	fi
	recall clean
	expect_output 'nothing is left' 'No dead run has left anything.'
	check "the first run of a boot leaves the top-level buffer its size" grep -qE '14[01][0-9]\)?$' kept/top-level-kb

	boot -a lockdown=confidentiality << 'END'
mount -t tracefs tracefs /sys/kernel/tracing
keep locked -n syscall:::entry
END
	recall locked
	expect_error 'lockdown from boot is named' 'kernel is in lockdown'
done
done_testing
