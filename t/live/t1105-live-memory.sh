#!/usr/bin/env bash
# Kernel memory in BEGIN, END and ticks, which read it through /proc/kcore.
. "$(dirname "$0")/live.bash"

needs 'kernel memory' types /proc/kcore

# A thread's kernel stack is in the vmalloc area. Its far end is unused, and below that is a hole.
READS='{ printf("%s %d\n", probename, ((long *)curthread->stack)[8] + curthread->ptrace); }'
HOLE='{ printf("%s hole %d\n", probename, ((long *)curthread->stack)[-1]); }'

run -qn "BEGIN, tick-10ms, END $READS BEGIN, tick-10ms, END $HOLE tick-10ms { exit(0); }"
expect_output 'zeros that are there can be read' $'BEGIN 0\ntick-10ms 0\nEND 0'
check 'a hole is an invalid address' test "$(grep -c 'invalid address (0xffff.*ff8)' stderr)" = 3

run -qn 'BEGIN { trace(*(long *)((char *)curthread->stack - 4)); } BEGIN { exit(0); }'
expect_message 'and so is a word that begins in one' 'invalid address'
done_testing
