#!/usr/bin/env bash
# Recordings of every released version still replay. Never change or remove one: NAME.out is what
# NAME.d printed in the live run that made NAME.dat.
. "$(dirname "$0")/../lib.sh"

export TZ=ELSEWHERE-7
for recording in "$TESTS"/recordings/version-*/*.dat; do
	run --replay "$recording" -s "${recording%.dat}.d"
	expect_exactly "${recording#"$TESTS"/} prints what its run did" < "${recording%.dat}.out"
done

ring=$TESTS/recordings/lossy/ring
run --replay "$ring.dat" -s "$ring.d"
expect_message 'a ring counts the firings that it lacks' "^dtracefs: $((1500 - $(grep -c . stdout))) drops"
check 'and prints the last lines of its run' diff <(tail -n "$(wc -l < stdout)" "$ring.out") stdout

version=$(sed -n 's/.*ADDITIONS_VERSION = \([0-9]*\).*/\1/p' "$TESTS/../backend-tracefs/offline/dat/dat_format.h")
check 'the present version has a kept recording' ls "$TESTS/recordings/version-$version"/*.dat

done_testing
