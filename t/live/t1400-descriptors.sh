#!/usr/bin/env bash
# fds[], cwd and root are as they were at the event, for processes that have long gone.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/live/recorded.bash
. "$TESTS/live/recorded.bash"
export RUN_SECONDS=180

mkdir 'w x' && mount -t tmpfs none 'w x'
trap 'cd /; umount -l "$SCRATCH/w x"; rm -rf "$SCRATCH"' EXIT
mkdir 'w x/top'
work="$SCRATCH/w x"

# This one waits, with all that it holds, from before the tracer starts.
mkfifo go
(
	cd "$work/top" && exec 9>> inherited 8< <(:) && rm inherited
	read -r < "$SCRATCH/go"
	exec "$BUILD/workloads/descriptors"
) &
echo "echo > go; while [ -e /proc/$!/fd/0 ]; do sleep 0.2; done" > release

run_recorded -q -c 'sh release' -n '
	BEGIN {
		printf("tracer %s %s %s %s|%s|%s\n", fds[1].fi_name, fds[1].fi_fs, fds[999].fi_name,
		    fds[1].fi_dirname == cwd ? "here" : cwd, fds[1].fi_mount == "" ? "" : "mounted", root);
	}
	syscall::fremovexattr:entry { this->label = copyinstr(arg1); }
	syscall::fremovexattr:entry /this->label == "random"/ {
		printf("random %s\n", fds[arg0].fi_pathname);
	}
	syscall::fremovexattr:entry /this->label != "random"/ {
		printf("%s %s %s %s %s %s %o %s %s\n", this->label, fds[arg0].fi_pathname,
		    fds[arg0].fi_dirname, fds[arg0].fi_name, fds[arg0].fi_fs, fds[arg0].fi_mount,
		    fds[arg0].fi_oflags & ~O_LARGEFILE, cwd, root);
	}'
[ "$status" = 0 ] || kill $!
wait
check 'nothing is lost or unknown' test "$status" = 0 -a ! -s stderr
check 'random changes agree with /proc' diff "$work/top/truth" <(grep ^random stdout)
check 'and there were 200' test "$(grep -c ^random stdout)" = 200
sed "/^random/d; s|$work|W|g; s/\[[0-9]*\]/[N]/g" stdout > seen

# saw NAME < LINES: they are all the lines with their labels, in order.
saw() {
	squeeze > wanted
	check "$1" diff wanted <(awk 'NR == FNR { labels[$1]; next } $1 in labels' wanted seen)
}

saw 'BEGIN describes the tracer' <<< "tracer stdout $(stat -f -c %T .) <none> here|mounted|/"
saw 'a deleted file that was open before tracing' <<'END'
	inherited W/top/inherited W/top inherited tmpfs W 2001 W/top /
END
saw 'open, dup, a change of flags, dup2 and close' <<'END'
	open        W/top/a W/top a tmpfs W 2001 W/top /
	flags       W/top/a W/top a tmpfs W 4001 W/top /
	close       <none> <none> <none> <none> <none> 0 W/top /
	dup2        W/top/b W/top b tmpfs W 2 W/top /
	marked      W/top/b W/top b tmpfs W 2 W/top /
	close_range <none> <none> <none> <none> <none> 0 W/top /
	negative    <none> <none> <none> <none> <none> 0 W/top /
END
saw 'files that are in no folder' <<'END'
	pipe    pipe:[N] <none> pipe:[N] pipefs <none> 1 W/top /
	socket  socket:[N] <none> socket:[N] sockfs <none> 2 W/top /
	eventfd anon_inode:[eventfd] <none> anon_inode:[eventfd] anon_inodefs <none> 2 W/top /
	memfd   memfd:m <none> memfd:m tmpfs <none> 2 W/top /
END
saw "a child's changes reach its parent only through what they share" <<'END'
	fork        W/top/kept W/top kept tmpfs W 2 W/top /
	clone_files W/top/changed W/top changed tmpfs W 2 W/top /
	clone_fs    W/top/kept W/top kept tmpfs W 2 W/top/sub /
	unshare     W/top/kept W/top kept tmpfs W 2 W/top /
	thread      W/top/changed W/top changed tmpfs W 2 W/top/sub /
END
saw 'each child sees its own' < <(yes 'changer W/top/changed W/top changed tmpfs W 2 W/top/sub /' | head -n 6)
saw 'exec closes marked descriptors, but not for a process that shared them' <<'END'
	exec    W/top/kept W/top kept tmpfs W 2 W/top /
	cloexec <none> <none> <none> <none> <none> 0 W/top /
	high    <none> <none> <none> <none> <none> 0 W/top /
	sharer  W/top/dropped W/top dropped tmpfs W 2 W/top /
END
saw 'a second thread takes its own into an exec' <<< 'thread_exec W/top/changed W/top changed tmpfs W 2 W/top/sub /'
saw 'mounts that came and went in another namespace' <<'END'
	namespace W/top/a W/top a tmpfs W 0 W/top /
	mount     W/top/m/inner/f W/top/m/inner f ramfs W/top/m 0 W/top /
	bind      W/top/sub/f W/top/sub f ramfs W/top/sub 0 W/top /
	move      W/top/sub/inner/f W/top/sub/inner f ramfs W/top/sub 0 W/top /
	chroot    W/top/sub/inner/f W/top/sub/inner f ramfs W/top/sub 0 W/top/sub/inner W/top/sub/inner
END
check 'a path that is too deep begins with dots' \
	grep -qE '^deep \.\.\.(/[d-h])+/i/j/k/l/f \.\.\./.* f tmpfs W 0 \.\.\./.*/k/l /$' seen

run -x without=kprobe -n 'syscall::read:entry { trace(cwd); }'
expect_error 'cwd without kprobes names the option' 'CONFIG_KPROBE_EVENTS'

done_testing
