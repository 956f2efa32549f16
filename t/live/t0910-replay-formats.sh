#!/usr/bin/env bash
# One capture, saved in each way that this kernel and trace-cmd offer, gives the same answers.
. "$(dirname "$0")/../lib.sh"

buffer=/sys/kernel/tracing/instances/formats
program='syscall::read:entry { @size[probefunc, tid] = sum(arg2); }
	syscall:::return { @errors[probefunc, errno] = count(); }
	sdt:sched::sched_switch { @switches[args->prev_comm, args->next_pid, args->prev_state & 3] = count(); }
	sdt:task::task_newtask { @flags[args->clone_flags] = count(); }
	sdt:block::block_rq_issue { @io[args->dev, args->sector, args->rwbs] = sum(args->bytes); }'

trace-cmd start -B formats -b 4096 -e syscalls -e sched_switch -e task -e block_rq_issue
"$BUILD/workloads/sample"
dd if=/dev/vda of=/dev/null bs=8k count=3 iflag=direct status=none
trace-cmd stop -B formats
cat $buffer/trace > trace.txt
trace-cmd extract -B formats -o v7.dat > /dev/null 2>&1
[ ! -d $buffer ] || rmdir $buffer
trace-cmd convert -i v7.dat -o v6.dat --file-version 6 --compression none > /dev/null
trace-cmd report v7.dat > report.txt

run --replay v7.dat -qn "$program"
cp stdout expected
check "the workload's reads are in the capture" grep -qE 'read +[0-9]+ +205440$' expected
for capture in v6.dat trace.txt report.txt; do
	run --replay $capture -qn "$program"
	expect_exactly "$capture gives the same as v7.dat" < expected
done

done_testing
