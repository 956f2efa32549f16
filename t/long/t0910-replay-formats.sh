#!/usr/bin/env bash
# One capture, saved in each way that this kernel and trace-cmd offer, gives the same answers.
# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"

needs 'the formats' 'events for single calls'

buffer=/sys/kernel/tracing/instances/formats
program='syscall::read:entry { @size[probefunc, tid] = sum(arg2); }
	syscall:::return { @errors[probefunc, errno] = count(); }
	sdt:sched::sched_switch { @switches[args->prev_comm, args->next_pid, args->prev_state & 3] = count(); }
	sdt:task::task_newtask { @flags[args->clone_flags] = count(); }
	sdt:block::block_rq_issue { @io[args->dev, args->sector, args->rwbs] = sum(args->bytes); }
fbt::vfs_read:entry { @calls[probefunc, tid] = count(); }'
results='fbt::vfs_write:return { @[probefunc, tid] = sum(arg1); }'

events=(-B formats -b 4096 -e syscalls -e sched_switch -e task -e block_rq_issue
	-e formats:written -p function -l vfs_read)

# compare DAT TEXT...
compare() {
	local text
	run --replay "$1" -qn "$program"
	cp stdout expected
	check "$1 has the workload's reads" grep -qE 'read +[0-9]+ +205440$' expected
	check "$1 has the function tracer's calls" grep -qE 'vfs_read +[0-9]+ +210$' expected
	for text in "${@:2}"; do
		run --replay "$text" -qn "$program"
		expect_exactly "$text gives the same" < expected
	done
}

cat > workload <<'SCRIPT'
"$BUILD/workloads/sample"
dd if=/dev/vda of=/dev/null bs=8k count=3 iflag=direct status=none
SCRIPT

# An older kernel shrinks an unused top-level buffer for good when trace-cmd sizes an instance.
echo 1408 > /sys/kernel/tracing/buffer_size_kb
# shellcheck disable=SC2016
echo 'r:formats/written vfs_write retval=$retval:s64' >> /sys/kernel/tracing/kprobe_events
trace-cmd start "${events[@]}"
sh workload
trace-cmd stop -B formats
cat $buffer/trace > trace.txt
echo 1 > $buffer/options/latency-format
cat $buffer/trace > latency.txt
trace-cmd extract -B formats -o v7.dat > /dev/null 2>&1
[ ! -d $buffer ] || rmdir $buffer
compare v7.dat trace.txt latency.txt
for file in v7.dat trace.txt; do
	run --replay $file -qn "$results"
	check "$file has its kretprobe's results" grep -qE 'vfs_write +[0-9]+ +10000$' stdout
done

trace-cmd record -q -o v6.dat --file-version 6 "${events[@]}" sh workload > /dev/null 2>&1
trace-cmd report v6.dat > report.txt
compare v6.dat report.txt

echo '-:formats/written' >> /sys/kernel/tracing/kprobe_events

done_testing
