#!/usr/bin/env bash
# One capture, saved in each way that this kernel and trace-cmd offer, gives the same answers.
. "$(dirname "$0")/../lib.sh"

buffer=/sys/kernel/tracing/instances/formats
program='syscall::read:entry { @size[probefunc, tid] = sum(arg2); }
	syscall:::return { @errors[probefunc, errno] = count(); }
	sdt:sched::sched_switch { @switches[args->prev_comm, args->next_pid, args->prev_state & 3] = count(); }
	sdt:task::task_newtask { @flags[args->clone_flags] = count(); }
	sdt:block::block_rq_issue { @io[args->dev, args->sector, args->rwbs] = sum(args->bytes); }'

events=(-B formats -b 4096 -e syscalls -e sched_switch -e task -e block_rq_issue)

# compare DAT TEXT...
compare() {
	local text
	run --replay "$1" -qn "$program"
	cp stdout expected
	check "$1 has the workload's reads" grep -qE 'read +[0-9]+ +205440$' expected
	for text in "${@:2}"; do
		run --replay "$text" -qn "$program"
		expect_exactly "$text gives the same" < expected
	done
}

cat > workload <<'SCRIPT'
"$BUILD/workloads/sample"
dd if=/dev/vda of=/dev/null bs=8k count=3 iflag=direct status=none
SCRIPT

trace-cmd start "${events[@]}"
sh workload
trace-cmd stop -B formats
cat $buffer/trace > trace.txt
trace-cmd extract -B formats -o v7.dat > /dev/null 2>&1
[ ! -d $buffer ] || rmdir $buffer
compare v7.dat trace.txt

trace-cmd record -q -o v6.dat --file-version 6 "${events[@]}" sh workload > /dev/null 2>&1
trace-cmd report v6.dat > report.txt
compare v6.dat report.txt

done_testing
