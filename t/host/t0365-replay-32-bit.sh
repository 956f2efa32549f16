#!/usr/bin/env bash
# A 32-bit Arm board's recording gives here what it gave there. t/live/t1032-word-size.sh made it.
. "$(dirname "$0")/../lib.sh"

WORDS=$TESTS/recordings/armhf/words

run --replay "$WORDS.dat" -qs "$WORDS.d"
expect_exactly 'it prints what its run did' < "$WORDS.out"

run --replay "$WORDS.dat" -qn 'struct s { char c; long l; long long q; void *p; };
	BEGIN { printf("%d %d %d %d %x %d\n", sizeof(long), sizeof(void *), sizeof(struct s), offsetof(struct s, q),
	    (unsigned long)-1, (long)0x180000000); exit(0); }'
expect_output "another script has the board's sizes too" '4 4 24 8 ffffffff -2147483648'

run --replay "$WORDS.dat" -qn 'syscall::mmap*:return, syscall::getuid*:return { @[probefunc] = max(1); }'
expect_output "and Arm's names for calls" $'getuid32 1\nmmap2 1'

printf '#include <stddef.h>\nBEGIN { trace(sizeof(size_t)); exit(0); }\n' > headers.d
run --replay "$WORDS.dat" -qCs headers.d
expect_error "this machine's headers are refused" 'not those of a 32-bit system'
done_testing
