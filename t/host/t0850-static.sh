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

echo 'int main() { try { throw 1; } catch (int) { } }' > throws.cc
g++ throws.cc -o throws
listing=(-c ./throws -ln 'pid$target:a.out:main:')
run "${listing[@]}"
check 'it finds the same entries, returns and offsets as the ordinary build' diff -u \
	<("$BUILD/bin/dtracefs" "${listing[@]}" | awk '{ print $4, $5 }') <(awk '{ print $4, $5 }' stdout)
check 'and a return is among them' grep -q 'main return$' stdout
done_testing
