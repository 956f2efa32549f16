#!/usr/bin/env bash
# The static build's pid probes. t/bare/ has it trace with nothing but busybox around it.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

STATIC=$BUILD/static/dtracefs

DTRACEFS=$STATIC
FUNCTIONS=$BUILD/workloads/functions
first=_start names='*r*'
can_probe_debian 'the first instruction of a program' || first=main names=entry
name='curthread->comm'
has curthread types || name=execname

run -c "$FUNCTIONS" -qn 'pid$target::eight:entry { printf("%d\n", (long)arg7); }
	pid$target::eight:return { printf("%d %s\n", arg1, '"$name"'); }
	pid$target::leave:return, pid$target::twice:return, pid$target::recurse:return,
	pid$target:a.out:'"$first:$names"' { @[probefunc, probename] = count(); }'
expect_output 'entry and return probes' "-8
20 functions
$first entry 1
twice return 2
leave return 3
recurse return 201"
run -c "$BUILD/workloads/shop" -qn 'pid$target:a.out:*Till??ring:return
	{ printf("%d %A\n", (int)arg1, ufunc(ucaller)); }'
expect_output 'a return probe leaves user stacks alone' $'10 shop`main\n30 shop`main'
expect_message 'and exceptions' 'total 41'
if has 'a saved pointer' 'hist triggers'; then
	run -c "$FUNCTIONS" -qn 'pid$target::fill:entry { self->buffer = arg0; }
		pid$target::fill:return { printf("%s\n", copyinstr(self->buffer)); }'
	expect_output 'a saved pointer is read at the return' $'f1\nf2'
fi
done_testing
