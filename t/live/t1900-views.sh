#!/usr/bin/env bash
# All the views at once, over kernel probes.
# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

# The drawing thread writes in every frame, and must not see itself do so.
# shellcheck disable=SC2016
run --top --flamegraph flame.svg --heatmap heat.svg -x oformat=openmetrics -o live.prom \
	-x viewrate=200ms -c "$BUILD/workloads/sample" -qn '
	syscall::write:entry /execname == "writer"/ { @callers[ustack(1)] = count(); }
	syscall::read:entry /execname == "reader"/ { @bytes = quantize(arg2); }
	syscall::write:entry { @writes[execname] = count(); }
	sched:::sleep /execname == "writer"/ { @sleeps[stack()] = count(); }
	tick-100ms { trunc(@writes); }'
check 'the run succeeds' test "$status" = 0
check 'metrics have the totals' grep -qx 'dtracefs_writes_total{execname="writer"} 100' live.prom
check 'top says that the VM counts' grep -q '^total of .* VM: ' stdout
check 'the drawing thread is not traced' test "$(grep -c 'execname="dtracefs"' live.prom)" = 0
check 'nothing is dropped' grep -qx 'dtracefs_tracer_drops_total{file="live.prom"} 0' live.prom
check 'top has the totals' grep -qE '^writer +[0-9.]+ +100( |$)' <(sed -n '/^total of/,$p' stdout)
check 'the flame graph names kernel frames' grep -qE '`(do|hrtimer)_nanosleep: ' flame.svg
check 'and user frames' grep -qE 'libc.so.6`\w*(write|do_syscall): 100 ' flame.svg
check 'the heat map has every read' grep -qF '>210 events<' heat.svg

if has "a view of the kernel's totals" 'hist triggers'; then
	run --top -x pushdown=require -x oformat=openmetrics -o live.prom -x viewrate=200ms \
		-c "$BUILD/workloads/sample" -qn 'syscall::write:entry /arg2 == 100/ { @in_kernel = sum(arg2); @sizes = quantize(arg2); }'
	check "a view has the kernel's totals" grep -qx 'dtracefs_in_kernel_total 10000' live.prom
	check 'but no sum of what it counted by bucket' grep -qx 'dtracefs_sizes_sum NaN' live.prom
	check 'and top says that the kernel counts' grep -q '^total of .* kernel: ' stdout
fi

# The program and its map are in a /tmp that only it can see, and it has no symbols.
strip -o stripped "$BUILD/workloads/stacks"
run -x oformat=folded -x viewrate=20ms -qn 'syscall::getsid:entry /execname == "hidden"/ { @[ustack(3)] = count(); }
	syscall::'"$PAUSE"':entry /execname == "hidden"/ { exit(0); }' \
	-c 'unshare -m sh -c "mount -t tmpfs none /tmp && cp stripped /tmp/hidden && exec /tmp/hidden jit"'
callers=...
# shellcheck disable=SC2016
! walks_generated_code 'frames with no symbol' || callers='hidden`0x;hidden`0x'
sed -Ei 's/0x[0-9a-f]{1,5};/0x;/g' stdout
expect_output 'the drawing thread names generated code, and a frame with no symbol' "$callers"';[jit]`Generated::method 1'
check 'tracefs is left clean' tracefs_is_clean

done_testing
