#!/usr/bin/env bash
# The bytes of copy_file_range, sendfile, splice and the sockets' calls, in fsinfo and the tools.
# shellcheck disable=SC2016

# shellcheck source=t/live/tools.bash
. "$(dirname "$0")/tools.bash"

ODD=$BUILD/workloads/odd_calls
TRANSFERS='R from 100 0
	W to 100 50
	R from 200 100
	W to 200 0
	R from 300 1000
	W pipe 300 -1
	R pipe 300 -1
	W to 300 200
	R from 400 300
	W socket 400 -1
	R socket 400 -1
	W pipe 400 -1
	W socket 10 -1
	W socket 11 -1
	W socket 12 -1
	W socket 13 -1
	R socket 10 -1
	R socket 11 -1
	R socket 12 -1
	R socket 13 -1'

# An overlay passes copy_file_range on to the files below it.
mkdir lower upper work top
if has 'a stacked file system' 'module overlay'; then
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none top
else
	mount -t tmpfs none top
fi
trap 'cd /; umount "$SCRATCH/top"; rm -rf "$SCRATCH"' EXIT

needing 'function do_splice' 'a vfs_readv that is not inlined'
run -qc "env -C top $ODD transfers" -n '
	syscall::ftruncate*:entry /pid == $target/ { self->has_begun = 1; }
	fsinfo:::read, fsinfo:::write /self->has_begun/ {
		printf("%s %s %d %d\n", probename == "read" ? "R" : "W", strtok(args[0]->fi_name, ":"),
		    arg1, args[0]->fi_offset);
	}'
expect_output 'fsinfo has each end of each transfer' "$TRANSFERS"
needing 'function do_splice'
run -qc "env -C top $ODD transfers" -n 'fsinfo:::write /pid == $target/ { @ = sum(arg1); }'
expect_output 'and counts it once, also if no file is read' 1746

watch rwsnoop -n odd_calls
watch rwtop -Cn odd_calls 9999
watch tcptop -Cn odd_calls 9999
watch opensnoop -xn odd_calls
during sh -c "$ODD renamed-thread; exec $ODD transfers"
shows rwsnoop 'has each end' '$6 ~ /from$|to$|^pipe|^socket/ { sub(/.*\//, "", $6); sub(/:.*/, "", $6); print $4, $6, $5 }' \
	"$(awk '{ print $1, $2, $3 }' <<< "$TRANSFERS")"
loaded=$(awk -v worker="$worker" '$2 == worker && $6 ~ /\.so/ { sum += $5 } END { print sum }' rwsnoop.out)
shows rwtop 'adds them up' '$2 == worker { bytes[$5] = $6 } END { print bytes["R"], bytes["W"] }' "$((1746 + loaded)) 1746"
shows tcptop 'has those of the connection' '$1 == worker { received += $5; sent += $6 } END { print received, sent }' '446 446'
shows opensnoop '-n finds a thread that has renamed itself' '/no.such/ { print $3, $5 }' 'renamed /no/such/file'

done_testing
