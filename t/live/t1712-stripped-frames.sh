#!/usr/bin/env bash
# A frame with no symbol is its file's own address, which addr2line names from the debug file.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

randomize_addresses
FRAMES=$BUILD/workloads/frames
CALL='syscall::getppid:entry /pid == $target/'
strip -o libframes.so "$FRAMES/libframes.so"
export LD_LIBRARY_PATH=$PWD

# names FILE: the functions of the two files' frames with no symbol in standard output, in order.
names() {
	local module address
	grep -oE '(app|libframes.so)`0x[0-9a-f]+' stdout | while IFS='`' read -r module address; do
		[ "$module" != app ] || module=$1
		addr2line -fe "$FRAMES/$module" "$address" | head -n 1
	done | xargs
}

for kind in pie fixed; do
	strip -o app "$FRAMES/$kind"
	run_recorded -c ./app -qn "$CALL"' { ustack(5); }'
	check "$kind: ustack()" test "$(names $kind)" = 'in_library inner outer'
	run -c ./app -qn "$CALL"' { ufunc(ucaller); usym(ucaller); uaddr(ucaller); printf("%A", ucaller); }
		pid$target:libframes:enter_library:entry { uaddr(ucaller); }'
	check "$kind: uaddr() and its kin" test "$(names $kind)" = 'inner in_library in_library in_library in_library'
done

strip -o app "$FRAMES/pie"
STACKS="$CALL"' { @[ustack(5)] = count(); }'
run --record run.dat -c ./app -x oformat=json -qn "$STACKS"
check 'JSON' test "$(names pie)" = 'in_library inner outer'
run -c ./app -x oformat=folded -qn "$STACKS"
check 'folded stacks' test "$(names pie)" = 'outer inner in_library'
run --replay run.dat --flamegraph flames.svg -qn "$STACKS"
grep -o '<title>[^<]*' flames.svg > stdout
check 'a flame graph' test "$(names pie)" = 'outer inner in_library'

run -c 'sh -c "./app; ./app"' -qn 'syscall::getppid:entry /execname == "app"/ { @[ustack(5)] = count(); }'
check 'two processes that lie apart have one stack' grep -qx ' *2' stdout

done_testing
