#!/usr/bin/env bash
# Other people's captures give the counts of trace-cmd report, or of their lines.
. "$(dirname "$0")/../lib.sh"

traces=$TESTS/../../shared/traces
if [ ! -d "$traces" ]; then
	skip 'public captures' 'there is no ../shared/traces beside the checkout'
	done_testing
	exit
fi

# expect_counts FILE 'EVENT COUNT'...
expect_counts() {
	run --replay "$traces/$1" -qn 'sdt::: { @[probename] = count(); }'
	expect_output "$1" "$(printf '%s\n' "${@:2}")"
}

# expect_total FILE COUNT
expect_total() {
	run --replay "$1" -qn 'sdt::: { @ = count(); }'
	expect_output "${1##*/}" "$2"
}

for suffix in dat v7-zstd.dat; do
	expect_counts trappy-trace.$suffix 'thermal_temperature 6' 'cdev_update 18' 'bprint 501'
	expect_counts lisa-sched-load.$suffix 'print 6' 'cpu_frequency 16' 'sched_migrate_task 28' \
		'sched_load_se 364' 'sched_switch 399' 'cpu_idle 474' 'sched_load_cfs_rq 2437'
done
expect_counts trappy-stats.dat 'bprint 2' 'sched_switch 755'
expect_total "$traces/trappy-filesystem.txt" 69
expect_total "$traces/tracecompass-syscalls.txt" 1052
expect_total "$traces/tracecompass-android-sched-irq-syscall.txt" 143
expect_total "$traces/tracecompass-func-graph.txt" 199

run --replay "$traces/tracecompass-func-graph.txt" -qn 'fbt::: { @[probename] = count(); }'
expect_output 'functions that have only addresses are fbt probes too' $'return 86\nentry 113'

run --replay "$traces/trappy-trace.dat" -qn 'sdt:ftrace::bprint { printf("%s", args->buf); exit(0); }'
expect_output 'trace_printk text of a 32-bit kernel' 'cpu_load: cpu: 3 freq: 800000 load: 0'

# trace-cmd refuses this one, so there is no count to compare with.
run --replay - -qn 'sdt:amdgpu::amdgpu_cs_ioctl /pid/ { printf("%s\n", probemod); exit(0); }' \
	< <(unzip -p "$traces/gpuvis-amdgpu.zip")
expect_output 'the gpuvis capture opens' amdgpu

done_testing
