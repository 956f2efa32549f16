#!/usr/bin/env bash
# --replay of ftrace text.
. "$(dirname "$0")/../lib.sh"

cat > trace.txt <<'TEXT'
# tracer: nop
#
       my server-41      (     40) [000] .....    10.000100: sys_read(fd: 3, buf: 7ffc1000, count: 100)
       my server-41      (     40) [000] d..2.    10.000200: sched_switch: prev_comm=my server prev_pid=41 prev_prio=120 prev_state=D ==> next_comm=swapper/0 next_pid=0 next_prio=120
       my server-41      (     40) [001] .....    11.500100: sys_read -> 0xfffffffffffffff5
CPU:1 [LOST 12 EVENTS]
            bash-7       (      7) [001] .....    12.700000: tracing_mark_write: all done
TEXT

latency='syscall::read:entry { self->t = timestamp; self->size = arg2; }
	syscall::read:return { printf("%s %d %d %d %d %d\n", execname, pid, tid, self->size, errno, timestamp - self->t); }'
run --replay trace.txt -qn "$latency"
expect_output 'a call is followed across CPUs' 'my server 40 41 256 11 1500000000'
expect_message 'lost events are reported' '12 drops on CPU 1'

run --replay - -qn "$latency" < <(sed 's/$/\r/' trace.txt)
expect_output 'from standard input, with CRLF' 'my server 40 41 256 11 1500000000'

run --replay - -qn "$latency" < <(tr '\n' '\r' < trace.txt)
expect_error 'CR alone is not taken for one long comment' 'CR alone'

run --replay trace.txt -qn 'sdt:sched::sched_switch { printf("%s %d\n", args->prev_comm, args->prev_state); }
	tick-1s { printf("tick\n"); } sdt:ftrace::print { printf("%s", args->buf); }'
expect_output "fields have the kernel's names, and ticks follow the capture's clock" 'my server 2
	tick
	tick
	all done'

sed '4a something else' trace.txt > odd.txt
run --replay odd.txt -qn 'sdt::: { @ = count(); }'
expect_error 'a line that is not understood is named' 'line 5: something else'
check 'and the others are replayed' grep -qw 4 stdout

done_testing
