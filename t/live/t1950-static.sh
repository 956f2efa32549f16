#!/usr/bin/env bash
# The static build's pid probes. t/bare/ has it trace with nothing but busybox around it.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

STATIC=$BUILD/static/dtracefs

DTRACEFS=$STATIC
FUNCTIONS=$BUILD/workloads/functions

run -c "$FUNCTIONS" -qn 'pid$target::eight:entry { printf("%d\n", arg7); }
	pid$target::eight:return { printf("%d %s\n", arg1, curthread->comm); }
	pid$target::leave:return, pid$target::twice:return, pid$target::recurse:return,
	pid$target:a.out:_start:*r* { @[probefunc, probename] = count(); }'
expect_output 'entry and return probes need no decoder' "-8
20 functions
_start entry 1
twice return 2
leave return 3
recurse return $(by_machine $'64\n# @ is incomplete: firings were lost' 201)"
if [ "$HOSTTYPE" = x86_64 ]; then
	expect_message 'uretprobes come with a warning' 'by uretprobes, which can crash'
	check 'the calls that they skip are counted' \
		test "$(awk '/ drops? .*nested too deeply/ { sum += $2 } END { print sum }' stderr)" = 137
	run -c "$FUNCTIONS" -qn 'pid$target::eight:return { trace(arg0); }'
	expect_error 'they have no offset' 'offset of the return, is not known'
	run -c "$FUNCTIONS" -qn 'pid$target::main:return { } pid$target::eight:entry { ustack(); }'
	expect_error 'and allow no user stack' 'hide the frames'
fi
if can_pass_pointers 'a saved pointer'; then
	run -c "$FUNCTIONS" -qn 'pid$target::fill:entry { self->buffer = arg0; }
		pid$target::fill:return { printf("%s\n", copyinstr(self->buffer)); }'
	expect_output 'a saved pointer is read at the return' $'f1\nf2'
fi
done_testing
