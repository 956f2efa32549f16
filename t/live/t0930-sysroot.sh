#!/usr/bin/env bash
# --sysroot: the stacks of a program that has lost its symbols and all its unwind rules.
# shellcheck disable=SC2016
. "$(dirname "$0")/live.bash"

randomize_addresses
PROGRAM=$BUILD/workloads/bare-frames
strip -o app "$PROGRAM"

# expect_frames NAME: the program's own, in the one stack that there is.
expect_frames() {
	check "$1" diff <(printf '%s\n' inner outer main) <(sed -n 's/^ *app`\([a-z]*\)+.*/\1/p' stdout)
}

stacks='syscall::getppid:entry /pid == $target/ { @[ustack()] = count(); }'
run --record run.dat -qn "$stacks" -c ./app
mv stdout live.out
check 'the traced machine cannot name them' test "$(grep -c 'inner\|outer' live.out)" = 0

mkdir -p "tree$PWD" flat "other$PWD" empty "split$PWD/.debug" debug-only
cp "$PROGRAM" "tree$PWD/app"
if ! given 'a sysroot with no C library' 'on 32-bit Arm the walk begins again in that' test "$HOSTTYPE" != arm; then
	for sysroot in tree debug-only split; do cp "$LIBC" $sysroot; done
fi
run --replay run.dat --sysroot tree -qn "$stacks"
expect_frames 'a sysroot names and unwinds them, though it has no C library'
check 'all calls have one stack' grep -qx ' *3' stdout
check 'the names that the traced machine gave are kept' grep -q 'libc.so.6`getppid' stdout

cp "$PROGRAM" flat/renamed
cp "$LIBC" flat/libc
run --replay run.dat --sysroot flat -qn "$stacks"
expect_frames 'files are found by build id, whatever their paths'
check 'and the walk then reaches the outermost frame' grep -q 'app`_start' stdout
check 'with nothing to say' test ! -s stderr

objcopy --only-keep-debug "$PROGRAM" debug-only/app.debug
run --replay run.dat --sysroot debug-only -qn "$stacks"
expect_frames 'a debug file is enough'
cp app "split$PWD"
cp debug-only/app.debug "split$PWD/.debug"
run --replay run.dat --sysroot split -qn "$stacks"
expect_frames 'and is found beside a stripped one'

cp "$BUILD/workloads/stacks" "other$PWD/app"
run --replay run.dat --sysroot other -qn "$stacks"
expect_message 'another build is named' "other$PWD/app has another build id"
check 'and not used' cmp live.out stdout
run --replay run.dat --sysroot empty -qn "$stacks"
expect_message 'so is a missing file' "empty has no file with the build id of $PWD/app"

"$DTRACEFS" --record - -x recordsize=48k -c './app 1500' -qn "$stacks" \
	-n 'syscall::getppid:entry /pid == $target/ { @depth[ustackdepth] = count(); }' > ring.stream 2> /dev/null
run --replay ring.stream --sysroot flat -qn "$stacks"
expect_message 'a stream that has lost its start' 'had no room'
expect_frames 'still has what it takes'
depth=$(grep -c '`' stdout)
run --replay ring.stream --sysroot flat -qn 'syscall::getppid:entry /pid == $target/ { printf("%d\n", ustackdepth); exit(0); }'
expect_output 'ustackdepth is that of the whole stack' "$depth"

done_testing
