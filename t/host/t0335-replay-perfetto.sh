#!/usr/bin/env bash
# Perfetto's protobuf traces.
. "$(dirname "$0")/../lib.sh"

"$TESTS/helpers/write_perfetto" .

# ask NAME FILE PROGRAM ANSWER
ask() {
	run --replay "$2" -qn "$3"
	expect_output "$1" "$4"
}

# Perfetto 56 made these two at once, in a guest, with and without compact records. The counts are protoc's.
REAL=$TESTS/recordings/perfetto
ask 'a real trace' "$REAL/plain.pftrace" 'sdt:sched::sched_switch, sdt:sched::sched_waking, sdt:ftrace::print { @[probename] = count(); }' \
	$'print 11\nsched_waking 554\nsched_switch 1087'
ask 'with its markers, names and disks' "$REAL/compact.pftrace" \
	'sdt:ftrace::print /strstr(args->buf, "|step") != NULL/ { @steps[execname, pid == tid] = count(); }
	proc:::exec-success /execname == "true"/ { @execs = count(); } io:::done { @bytes[args[1]->dev_major] = sum(args[0]->b_bcount); }' \
	$'bash 1 3\n3\n254 20480'
SCHEDULING='sdt:sched::sched_switch { printf("%d %d %s %d %d %d > %s %d %d\n", timestamp, tid, args->prev_comm, args->prev_pid,
	args->prev_prio, args->prev_state, args->next_comm, args->next_pid, args->next_prio); }
	sdt:sched::sched_waking { printf("%d %d wakes %s %d %d\n", timestamp, tid, args->comm, args->pid, args->target_cpu); }'
for form in plain compact; do
	run --replay "$REAL/$form.pftrace" -qn "$SCHEDULING"
	squeeze < stdout | tail -n 1000 > $form.txt
done
check 'compact records give the same as whole ones' cmp plain.txt compact.txt
check 'a thousand of them' test "$(wc -l < compact.txt)" = 1000

ask 'compact records get the running thread, and its names' compact "$SCHEDULING"' sdt:::print { printf("%s", args->buf); }' \
	'10 -1 <...> -1 -2147483648 0 > a 7 120
	20 7 wakes c 9 1
	30 7 wakes c 9 1
	30 7 own 7 120 1 > b 8 100
	m30
	50 8 given 8 100 2 > a 7 120'
ask 'the process tree' tree 'sdt:::print { printf("%d %d %s\n", tid, pid, execname); }' $'8 7 worker\n2 2 kthreadd'
ask 'fields have the values that the kernel gave them' fields 'sdt:block::block_rq_issue { printf("%d:%d\n", args->dev >> 20, args->dev & 0xfffff); }
	syscall::read:entry { printf("%d\n", arg2); } syscall::read:return { printf("%d\n", errno); }
	sdt:::workqueue_execute_start { printf("%a\n", args->function); }
	sdt:unknown::tock { printf("%s\n", args->who); } sdt:toy::tick { printf("%d\n", args->n); }
	sdt:kmem::kfree, sdt:unknown::event_4000 { printf("%s\n", probename); }' \
	$'259:300\n3\n2\nvmlinux`flush\nme\n-4\nkfree\nkfree\nevent_4000'
expect_message 'undecoded events are counted by kind' 'not decoded: kfree 2, event_4000 1$'
expect_message 'and so are packets' 'not read: track events 1$'
for case in workqueue_execute_start:work tock:ptr tick:skbaddr; do
	run --replay fields -qn "sdt:::${case%:*} { trace(args->${case#*:}); }"
	expect_error "a pointer that Perfetto has replaced is refused: $case" 'has no argument named'
done
ask 'a generic field is kept if its values cannot be serial numbers' generic \
	'sdt:::tock { printf("%d %d %x\n", args->size, args->order, args->addr); }' $'64 0 10000000000\n1 1 10000000000'
expect_message 'and left out whatever its name, if they can' 'could be one: tock.mm, tock.s_dev$'
run --replay generic-lossy -qn 'sdt:::tock { trace(args->order); }'
expect_message 'after a loss, any small number can be one' 'could be one: tock.mm, tock.s_dev, tock.size$'
run --replay fields -qn 'sdt:::tock { trace(ipl); }'
expect_error 'and so is ipl' 'does not say what ran in an interrupt'
ask "an old kernel's states" old-kernel 'sdt:::sched_switch { printf("%d ", args->prev_state); }' '1 16 2 64 128 256'

TIMES='sdt:::print { printf("%d ", timestamp); @ = count(); }'
INCOMPLETE='# @ is incomplete: firings were lost'
ask 'compressed packets' compressed "$TIMES" $'1 2 3\n3'
ask 'the first packet follows no loss' whole "$TIMES" $'1 5\n2'
ask 'lost events' lost-events "$TIMES" $'1 1 3\n3\n'"$INCOMPLETE"
expect_message 'are drops' 'unknown number of drops on CPU 1'
ask 'so is a lost packet' lost-packet "$TIMES" $'1 3\n2\n'"$INCOMPLETE"
ask 'a page that Perfetto could not parse' bad-page "$TIMES" $'1 3\n2\n'"$INCOMPLETE"
ask 'and the uneven start of a ring buffer' overwritten "$TIMES" $'2 5\n2\n'"$INCOMPLETE"

# damaged NAME FILE TIMES MESSAGE
damaged() {
	run --replay "$2" -qn 'sdt:::print { printf("%d ", timestamp); }'
	expect_error "$1" "$4"
	check 'and the rest is read' test "$(squeeze < stdout)" = "$3"
}

head -c -3 compressed > short
damaged 'a file that is cut short' short '1 2' 'packet at byte [1-9][0-9]* is cut short'
damaged 'a corrupt compressed packet' bad-deflate '1 3' 'packet at byte 21 cannot be unpacked'
damaged 'corrupt compact records' bad-compact 9 'packet at byte 0 is corrupt'
/usr/bin/python3 -c 'import sys, zlib
def field(tag, data): return tag + bytes(len(data) >> shift & 127 | 128 * (shift < 21) for shift in (0, 7, 14, 21)) + data
sys.stdout.buffer.write(field(b"\n", field(b"\x92\x03", zlib.compress(bytes(65 << 20), 1))))' | cat whole - > bomb
damaged 'a packet that unpacks to too much' bomb '1 5' 'past the limit, of 64 MiB'

run --replay no-ftrace -l
expect_error 'a trace with no kernel events is refused' 'no ftrace events; record it with the data source linux.ftrace'
printf '\n\n# tracer: nop\nt-7 [000] ..... 10.000001: sys_dup(fd: 1)\n' > text
ask 'a text that starts with a newline is still text' text 'syscall::dup:entry { trace(arg0); }' 1

done_testing
