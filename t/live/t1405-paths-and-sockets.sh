#!/usr/bin/env bash
# The path of a struct file, and the addresses of a socket's descriptor.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

mkdir disk && mount -t tmpfs none disk
trap 'cd /; umount -l "$SCRATCH/disk"; rm -rf "$SCRATCH"' EXIT
deep=disk/1/2/3/4/5/6/7/8/9/10/11/12
mkdir -p 'disk/a b' $deep
cat > writer <<END
exec > 'disk/a b/first'
printf 12345
mv 'disk/a b/first' 'disk/a b/second'
printf 1234567
printf 12345 > $deep/far
{ printf 12345; stat -Lc %i /proc/self/fd/3 3>&1 > pipe; } | cat > /dev/null
END
WRITES='fbt::vfs_write:entry /execname == "bash" && progenyof($target) && (arg2 == 5 || arg2 == 7)/'

run_recorded -c 'bash writer' -qn "$WRITES"' {
	this->info = xlate<fileinfo_t>((struct file *)arg0);
	printf("%s|%s|%s|%s|%s|%d|%d\n", this->info.fi_pathname, this->info.fi_dirname, this->info.fi_name,
	    this->info.fi_fs, this->info.fi_mount, this->info.fi_offset, this->info.fi_oflags & O_ACCMODE); }'
check 'a path that is too deep says so' grep -q '^\.\.\./.*/11/12/far|' stdout
sed -i '/far|/d' stdout
expect_output 'fileinfo_t of a struct file, as of the event' "$PWD/disk/a b/first|$PWD/disk/a b|first|tmpfs|$PWD/disk|0|1
	$PWD/disk/a b/second|$PWD/disk/a b|second|tmpfs|$PWD/disk|5|1
	pipe:[$(< pipe)]|<none>|pipe:[$(< pipe)]|pipefs|<none>|0|1"

run -c 'bash writer' -qn "$WRITES"' { if (arg2 == 7) { printf("%s\n", d_path(&((struct file *)arg0)->f_path)); } }'
expect_output 'd_path()' "$PWD/disk/a b/second"
run -c 'bash writer' -qn "$WRITES"' { trace(d_path((struct path *)arg2)); }'
expect_message 'what is no path is an error' 'invalid address \(0x7\)'
check 'and prints nothing' test -z "$(squeeze < stdout)"

ENDS='syscall::fsync:entry /execname == "endpoints"/ { printf("traced %d %s %d %s %d\n", arg0,
	sockets[arg0].si_laddr, sockets[arg0].si_lport, sockets[arg0].si_raddr, sockets[arg0].si_rport); }'
agrees_with() {
	diff "$1" <(sed -n 's/^traced //p' stdout) && test "$(grep -c ' [0-9:][0-9.:]*[0-9] [1-9]' "$1")" = "$2"
}

for version in 4 6; do
	[ $version = 4 ] || has 'IPv6 sockets' IPv6 || continue
	echo "exec $BUILD/workloads/endpoints lives $version > truth" > lives
	run_recorded -c 'sh lives' -qn "$ENDS"
	check "IPv$version: each stage of a socket's life has the kernel's addresses" agrees_with truth 7

	mkfifo go$version
	"$BUILD/workloads/endpoints" waits $version < go$version > truth 2> made$version &
	waiter=$!
	exec {go}> go$version
	eventually has_text made$version made
	start "$ENDS"
	echo >&"$go"
	wait $waiter
	stop INT
	check "IPv$version: so has one from before the run" agrees_with truth 3
	expect_message "IPv$version: one that /proc does not list is an error" 'addresses are not known'
done

check 'tracefs is left clean' tracefs_is_clean
done_testing
