#!/usr/bin/env bash
# --replay of systrace pages, kernel logs, and the text of the graph and latency tracers.
. "$(dirname "$0")/../lib.sh"

cp "$TESTS"/captures/* .

owners='sdt:::sched_switch, sdt:::binder_transaction_received /tid/ { @[pid] = count(); }
	sdt:::binder_transaction_received { printf("%s\n", execname); }'
owned='Binder:2400_1
655 1
2400 4'
run --replay process-dump.html -qn "$owners"
expect_output "a page's process dump gives processes and names" "$owned"
sed -n '/# tracer/,/next_comm=swapper/p' process-dump.html > bare.txt
cat bare.txt - > app.txt <<'TEXT'
USER           PID   TID  PPID     VSZ    RSS WCHAN            ADDR S CMD
system         655   655     1   41200   5120 do_epoll_wait       0 S glimmerd
u0_a77        2400  2400   590 3720400  88200 0                   0 R example.lantern
u0_a77        2400  2417   590 3720400  88200 futex_wait          0 S tile loader
u0_a77        2400  2431   590 3720400  88200 binder_ioctl        0 S Binder:2400_1
TEXT
run --replay app.txt -qn "$owners"
expect_output 'so does the list that the System Tracing app adds' "$owned"
heading='USER      PID   PPID  VSIZE  RSS   WCHAN              PC  NAME'
cat - bare.txt > old.txt <<TEXT
PROCESS DUMP
$heading
u0_a77    2400  590   3720400 88200 SyS_epoll_ 0000000000 S org.example.lantern
u0_a77    655   2400  3720400 5120  SyS_epoll_ 0000000000 S /system/bin/glimmerd
$heading
u0_a77    2400  590   3720400 88200 SyS_epoll_ 0000000000 S org.example.lantern
u0_a77    2417  2400  3720400 88200 futex_wait 0000000000 S tile loader
u0_a77    2431  2400  3720400 88200 binder_thr 0000000000 S Binder:2400_1
u0_a77    655   2400  3720400 5120  SyS_epoll_ 0000000000 S /system/bin/glimmerd
TEXT
run --replay old.txt -qn "$owners"
expect_output "and an old Android's, in which a child process looks like a thread" "$owned"
run --replay - -qn 'sdt:::binder_transaction_received { trace(pid); }' < <(sed 2,4d old.txt)
expect_message 'which one listing alone cannot tell' 'does not say which process'
run --replay - -qn "$owners" < <(head -n -5 process-dump.html)
expect_error 'a cut page says where it stops' 'stops inside its trace, at line 32'

cat > old.html <<'TEXT'
<!DOCTYPE HTML>
<script>
  var linuxPerfData = "\
# tracer: nop\n\
com.example.lantern.ui-611   [001] 50.000100: sched_switch: prev_comm=mple.lantern.ui prev_pid=611 prev_prio=120 prev_state=S ==> next_comm=b next_pid=8 next_prio=120\n\
               b-8     [001] 50.000200: 0: B|8|draw\n\
           dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n";
</script>
TEXT
run --replay old.html -qn 'sdt::: { printf("%d %s\n", timestamp, execname); }'
expect_output "systrace's own names and marker are not the kernel's" $'50000100000 mple.lantern.ui\n50000200000 b'

run --replay graph-default.txt -qn 'fbt:::entry { @[probefunc] = count(); }'
expect_output 'function_graph with its default options' 'pipe_read 1
pipe_write 1
schedule 1
vfs_write 1
vfs_read 2
mutex_lock 3
rw_verify_area 3'
run --replay graph-default.txt -qn 'fbt:::entry { self->t[probefunc] = timestamp; }
	fbt:::return /self->t[probefunc]/ { @[probefunc] = sum(timestamp - self->t[probefunc]); self->t[probefunc] = 0; }'
expect_output 'has the time from each entry to its return' 'mutex_lock 750
rw_verify_area 1250
pipe_write 9000
vfs_write 12500
schedule 140000
pipe_read 146000
vfs_read 152250'
run --replay graph-default.txt -qn 'fbt::vfs_read:entry { self->t = timestamp; } fbt::pipe_read:return { trace(timestamp - self->t); }'
expect_message 'but no other' "not the time since this call's entry"
expect_output 'which prints nothing' ''
for program in 'fbt:::entry { trace(timestamp); }' 'fbt:::entry { self->t = timestamp; } fbt:::return { trace(self->t); }' \
	'fbt:::entry { trace(self->t = timestamp); }' 'fbt:::entry { self->t = timestamp; self->t += 5; }' \
	'fbt:::return { self->t = timestamp; } fbt:::entry { trace(timestamp - self->t); }' \
	'fbt:::entry { trace(vtimestamp); }' 'tick-1ms { exit(0); }'; do
	run --replay graph-default.txt -qn "$program"
	expect_error "refused: $program" 'the text has no times'
done
run --replay graph-default.txt --from 0.00000001 -qn 'fbt:::entry { @ = count(); }'
expect_error 'so is a window' 'the text has no times'
run --replay graph-default.txt --replay switches.txt -qn 'fbt:::entry { @ = count(); }'
expect_error 'and a merge' 'cannot be merged'
run --replay graph-default.txt -qn 'fbt:::entry { trace(tid); }'
expect_error 'and a thread that no banner names' 'does not name the thread on CPU 1'
run --replay - -qn 'fbt::mutex_lock:entry { printf("%d\n", tid); } fbt::schedule:entry { printf("%s\n", execname); }' \
	< <(grep -v '^ 1)' graph-default.txt)
expect_output 'banners name the threads before and after them' '812
tallyd
1033
812'
run --replay - -qn 'fbt:::entry { printf("%d %d\n", tid, timestamp); }' <<'TEXT'
    6.000001 |   1)   0.400 us    |  f();
 1)   tallyd-812   =>  mosswat-1033
    6.000009 |   1)   0.400 us    |  f();
TEXT
expect_output 'also with times' '812 6000001000
1033 6000009000'

switches='sdt:sched::sched_switch { printf("%d %s\n", timestamp, execname); }'
switched='96200110000 swapper/0
96200540000 tallyd
96201300000 inkwell'
run --replay dump-on-oops.txt -qn "$switches"
expect_output "a trace in the kernel's log" "$switched"
for prefix in '' '<0>&[ T1033]' 'kern  :emerg : &' '[Mon Mar  4 10:00:00 2024]' 'Mar  4 10:00:00 host kernel:' \
	'Mar  4 10:00:00 host kernel: &' '0,2422,97415655,-;'; do
	run --replay - -qn "$switches" < <(sed "s/^\[[^]]*\]/$prefix/" dump-on-oops.txt)
	expect_output "with the prefix '$prefix'" "$switched"
done
run --replay - -qn "$switches" < <(tail -n +7 dump-on-oops.txt)
expect_output 'whose start has been overwritten' "$switched"
expect_message 'which is said' 'the start of the dump is not in the log'
run --replay - -qn "$switches" < <(head -n 9 dump-on-oops.txt)
expect_error 'a dump that stops early' 'stops before line 10'
run --replay - -qn "$switches" < <(sed '8s/us :/us/' dump-on-oops.txt)
expect_error 'a damaged line in it' 'line 8: '
run --replay - -qn "$switches" < <(head -n 4 dump-on-oops.txt; echo '[   97.5]    (ftrace buffer empty)')
expect_error 'an empty one' 'ftrace has dumped no event'
run --replay - -qn 'sdt:::sched_switch { stack(); }' < <(sed -e '7a [   97.5]   <idle>-0         0d..2. 96200111us : <stack trace>' \
	-e '7a [   97.5]  => schedule_idle' -e '8,11d' dump-on-oops.txt)
# shellcheck disable=SC2016 # the backquote is DTrace's
expect_output 'its stacks' 'vmlinux`schedule_idle'

run --replay - -qn 'fbt:::entry { printf("%d\n", tid); }' <<'TEXT'
[    8.706518]  ------------------------------------------
                1)    cat-166     =>    bash-12
                1) + 10.460 us   |  f();
[    8.707655]  1)   2.855 us    |  g();
[    8.707655]  1)    bash-12    =>    cat-166
[    8.707656] ---------------------------------
[    9.000000] Dumping ftrace buffer:
[    9.000001] ---------------------------------
[    9.000002]  1)   2.855 us    |  f();
[    9.000003]  1)    ls-7     =>    cat-166
[    9.000004] ---------------------------------
TEXT
expect_output "each dump of a graph has its own banners" '12
12
7'

run --replay timerlat.txt -qn 'sdt:ftrace::timerlat { @[args->context] = max(args->timer_latency); }'
expect_output timerlat '0 19000
1 41000'
run --replay - -qn 'sdt:ftrace::timerlat { printf("%d %d\n", args->context, ipl); }' <<'TEXT'
              sh-104     [006] dnLh213   426.271247: #58634 context    irq timer_latency     12505 ns
      timerlat/6-756     [006] ....1..   426.271264: #58634 context user-ret timer_latency     30328 ns
TEXT
expect_output "with a real-time kernel's flags" '0 1
2 0'
run --replay osnoise.txt -qn 'sdt:ftrace::osnoise { @[cpu] = sum(args->noise); }
	sdt:ftrace::osnoise /args->nmi_count/ { printf("%d %d %d %d %d %d\n", args->runtime, args->max_sample,
	args->hw_count, args->irq_count, args->softirq_count, args->thread_count); }'
expect_output osnoise '1000000 95 5 1010 22 4
0 560
1 2440'
run hwlat --replay hwlat.txt
check hwlat diff <(awk '/^ *98/ { print $2, $3, $4, $5, $6 }' stdout) - <<'TEXT'
0 14 11 0 0
1 0 23 0 0
0 57 12 1 6
TEXT
run --replay - -qn 'sdt:osnoise::irq_noise { printf("%s %d %d\n", args->desc, args->vector, args->start); }
	sdt:osnoise::thread_noise { printf("%s %d %d\n", args->comm, args->pid, args->duration); }' <<'TEXT'
     osnoise/8-961     [008] d.h.  5789.857532: irq_noise: local_timer:236 start 5789.857529929 duration 1845 ns
   migration/8-54      [008] d...  5789.858413: thread_noise: kworker/8:1:54 start 5789.858409300 duration 3068 ns
TEXT
expect_output 'and the events that explain them' 'local_timer 236 5789857529929
kworker/8:1 54 3068'

for front in '' 'family=AF_INET ' 'skbaddr=00000000ff332cf5 skaddr=(____ptrval____) family=AF_INET '; do
	run tcpretrans --replay - <<TEXT
          <idle>-0       [000] ..s2.    16.972276: tcp_retransmit_skb: ${front}sport=54914 dport=80 saddr=10.0.0.1 daddr=10.0.0.2 saddrv6=::ffff:10.0.0.1 daddrv6=::ffff:10.0.0.2 state=TCP_SYN_SENT
          <idle>-0       [001] ..s2.    18.346571: tcp_retransmit_skb: ${front/INET/INET6}sport=7 dport=443 saddr=0.0.0.0 daddr=0.0.0.0 saddrv6=::1 daddrv6=fe80::2 state=TCP_CLOSE_WAIT
TEXT
	expect_output "tcpretrans, on text that begins '$front'" 'TIME PID LADDR:LPORT -- RADDR:RPORT STATE
16.972276 0 10.0.0.1:54914 R> 10.0.0.2:80 SYN-SENT
18.346571 0 ::1:7 R> fe80::2:443 CLOSE-WAIT'
done

done_testing
