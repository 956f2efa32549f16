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

run --replay - -qn 'sdt::: { trace(ipl); }' < <(sed 's/] [d.][.2]* /] /' trace.txt)
expect_error 'with no flags, the interrupt level is not made up' 'does not say what ran in an interrupt'

sed '4a something else' trace.txt > odd.txt
run --replay odd.txt -qn 'sdt::: { @ = count(); }'
expect_error 'a line that is not understood is named' 'line 5: something else'
check 'and the others are replayed' grep -qw 4 stdout

sed '3s/^/\x1b[32m/' trace.txt > coloured.txt
run --replay coloured.txt -qn 'sdt::: { @ = count(); }'
expect_error 'what stands before a line is not taken for part of its name' 'line 3: .*my server'

cat > numbers.txt <<'TEXT'
  sh-7  [000] .....  1.000001: mm_filemap_fault: dev=8:1 ino=20 ofs=4096
  sh-7  [000] .....  1.000002: writeback_single_inode: bdi 8:0: ino=20 index=10
  sh-7  [000] .....  1.000003: regmap_reg_write: spi0.1 reg=0a val=10
  sh-7  [000] .....  1.000004: acme_fetch: addr=20 count=20 mask=7
TEXT
run --replay numbers.txt -qn 'sdt:::mm_filemap_fault, sdt:::writeback_single_inode { printf("%d ", args->ino); }
	sdt:::regmap_reg_write { printf("%d %d ", args->reg, args->val); } sdt:::acme_fetch { printf("%d %d", args->count, args->mask); }'
expect_output 'a number is in the radix in which the kernel prints that field' '32 20 10 16 20 7'
run --replay numbers.txt -qn 'sdt:::acme_fetch { printf("%d", args->addr); }'
expect_error "an unknown event's number that could be in either is only text" 'string'

states='sched:::sleep, sched:::preempt { printf("%s ", probename); }'
cat > vendor.txt <<'TEXT'
  sh-7  [000] d..2  1.000001: sched_switch: prev_comm=sh prev_pid=7 prev_prio=120 prev_state=D ==> next_comm=ls next_pid=8 next_prio=120 extra_prev_state=d boost=3
  ls-8  [000] d..2  1.000002: sched_switch: prev_comm=ls prev_pid=8 prev_prio=120 prev_state=R+ ==> next_comm=sh next_pid=7 next_prio=120 boost=4
TEXT
run --replay vendor.txt -qn "$states"' sdt:::sched_switch { printf("%d ", args->boost); }'
check "a vendor's words after the last field change no state" test "$(tr ' ' '\n' < stdout | sort | xargs)" = '3 4 preempt sleep'
run --replay - -qn "$states" < <(sed 's/ ==>/ load=1 ==>/' vendor.txt)
expect_error 'a state that could not be read is not made up' prev_state

cat > latency.txt <<'TEXT'
# tracer: wakeup
#
# latency: 15 us, #4/4, CPU#3 | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:4)
  <idle>-0         3dNs7.    0us :        0:120:R   + [003]     312:100:R kworker/3:1H
   a-1 b-77        3d.h1.    5us+: irq_handler_entry: irq=9 name=acpi
kworker/-312       3d..3.  125us!: __schedule <-schedule
  <idle>-0         3d..3. 12015us :        0:120:R ==> [003]     312:100:R kworker/3:1H
TEXT
run --replay latency.txt -qn 'sdt::: { printf("%s %d %d %d %d\n", probename, tid, cpu, ipl, timestamp); }
	sdt:::irq_handler_entry, sdt:::function { printf("%s\n", execname); }'
expect_output 'the latency layout' 'wakeup 0 3 1 0
irq_handler_entry 77 3 1 5000
a-1 b
function 312 3 0 125000
context_switch 0 3 0 12015000'
expect_message 'in which a name of eight letters may be cut' "name is not known"

done_testing
