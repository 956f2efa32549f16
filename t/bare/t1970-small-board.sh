#!/usr/bin/env bash
# The tools, with their defaults, on a small board: busybox, a read-only root, and tracefs only under
# debugfs. The arguments are kernels.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# shows TOOL PATTERN: it succeeded, lost nothing, and printed such a line.
shows() {
	cat "kept/$1.stdout" > stdout
	cat "kept/$1.stderr" > stderr
	status=$(cat "kept/$1.status")
	[ "$status" = 0 ] && ! grep -E 'drop|error' stderr && grep -E "$2" stdout
}

cat > script << 'END'
mount -t debugfs debugfs /sys/kernel/debug
ip link set lo up
mount -o remount,ro /
touch /written 2> $OUT/root

# during TOOL COMMAND...
during() {
	to=$OUT/$1
	: > $to.stdout
	dtracefs $1 > $to.stdout 2> $to.stderr &
	shift
	while [ ! -s $to.stdout ] && kill -0 $!; do sleep 0.2; done
	"$@" > /dev/null 2>&1
	kill $!
	wait $!
	echo $? > $to.status
}
during execsnoop /bin/ls /proc/version
during opensnoop /bin/cat /proc/version
during errinfo /bin/cat /no/such/file
during iosnoop /bin/dd if=/dev/vda of=/dev/null bs=4k skip=9 count=1 iflag=direct
during tcpconnect /bin/nc 127.0.0.1 7999
during runqlat /bin/sleep 0.1
dtracefs dtruss /bin/cat /no/such/file > $OUT/dtruss.stdout 2> $OUT/dtruss.stderr
echo $? > $OUT/dtruss.status
cd /sys/kernel/debug/tracing
{ ls instances /sys/kernel/tracing && cat kprobe_events; } | grep -v ':$' | grep . > $OUT/left
dmesg | grep -i 'out of memory' >> $OUT/left
exit 0
END

for kernel; do
	# Debian's kernels take more for themselves.
	case $kernel in
	board) megabytes=64 ;;
	*-armhf) megabytes=96 ;;
	*) megabytes=256 ;;
	esac
	rm -rf kept
	check "$kernel boots in $megabytes MB" \
		"$TESTS/guest/run" -k "$kernel" -m "${megabytes}M" -a cma=0 -t 900 -b "$BUILD/static/dtracefs" -o kept < script
	check 'its root is read-only' grep -q 'Read-only' kept/root
	check execsnoop shows execsnoop ' /bin/ls /proc/version$'
	check opensnoop shows opensnoop ' cat +3 /proc/version$'
	check errinfo shows errinfo ' cat +open[a-z0-9]* +2 No such file'
	check iosnoop shows iosnoop ' R +72 +4096 +dd '
	check tcpconnect shows tcpconnect ' nc .* 127.0.0.1 +7999$'
	check runqlat shows runqlat '\|@+ +[1-9]'
	check dtruss shows dtruss 'open.*/no/such/file.* = -1'
	check 'nothing is left or killed, and tracefs was not mounted' diff /dev/null kept/left
done
done_testing
