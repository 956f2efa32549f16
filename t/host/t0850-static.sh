#!/usr/bin/env bash
# The static build on recordings and listings. t/bare/ has it trace.
# shellcheck disable=SC2016 # dollars here are D

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

if [[ $BUILD == */sanitized ]]; then
	echo '1..0 # SKIP the sanitizers cannot be linked statically'
	exit
fi
DTRACEFS=$BUILD/static/dtracefs

check 'it needs no library' grep -q 'no dynamic section' <(readelf -d "$DTRACEFS")
run --replay "$TESTS/../examples/sample.dat" -qn 'syscall::read:entry /execname == "reader"/ { @ = count(); }'
expect_output 'it replays' 210
"$BUILD/helpers/write_dat" -g > guest.dat
run --replay guest.dat -qn 'sdt::: { @ = count(); }'
expect_error 'it names the library that a file needs' 'static build has no libtracecmd'

echo 'int main() { return 0; }' > plain.c
gcc plain.c -o plain
run -c ./plain -ln 'pid$target:a.out:main:return, pid$target:a.out:_start:*r*, pid$target:libc:_setjmp:*r*'
check 'a return probe needs no decoder' test "$(awk '$5 == "return" { print $4 }' stdout)" = main
expect_message 'but the entry point, which nothing calls, has none' '_start:return .a uretprobe would break'
expect_message 'nor has a function that keeps its return address' '_setjmp:return .a uretprobe would break'
run -c ./plain -ln 'pid$target:a.out:main:0'
expect_error 'an offset needs one' 'static build has no x86 decoder'
echo 'int main() { try { throw 1; } catch (int) { } }' > throws.cc
g++ throws.cc -o throws
run -c ./throws -ln 'pid$target:a.out:main:return'
expect_error 'and so does a return in C++' 'C.. program does not survive'
done_testing
