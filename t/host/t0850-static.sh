#!/usr/bin/env bash
# The static build on recordings. t/bare/ has it trace.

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
done_testing
