#!/usr/bin/env bash
# A script that goes by long, size_t and pointers gives the same answers with 32 bits and with 64.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

WORDS=$BUILD/workloads/words

run_recorded -c "$WORDS" -qs "$TESTS/recordings/armhf/words.d"
expect_output 'structs, pointers, wide arguments and high addresses' "long $(($(getconf LONG_BIT) / 8))
	writev 3 5 three
	offset 500000007
	clock 2
	uid 0
	mmap a0000000 1"

if has 'in the kernel' 'hist triggers'; then
	run -c "$WORDS" -x pushdown=require -qn 'syscall::mmap*:return /pid == $target && arg0 == 0xa0000000/ { @high = count(); }
		syscall::writev:return /pid == $target/ { @failed[errno] = sum(arg0); }'
	expect_output 'an address is not negative in a hist either, and a failure is' $'1\n9 -1'
fi
done_testing
