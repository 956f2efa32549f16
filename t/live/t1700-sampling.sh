#!/usr/bin/env bash
# profile-N and cpc.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
cp "$BUILD/workloads/stacks" .

# A stalled guest misses samples, so only the most that there can be is known.
run_recorded -c './stacks spin' -qs /dev/stdin "$(nproc)" <<'EOF'
BEGIN { start = timestamp; }
profile-97, profile-10ms { all[probename]++; wrong += (arg0 != 0) == (arg1 != 0); }
profile-97 /pid == $target && arg1/ { @user[execname, ufunc(arg1), ustack()] = count(); }
profile-97 /pid == 0/ { idle++; idle_wrong += arg0 == 0 || stackdepth == 0; }
profile-97 /pid == 0 && stackdepth > 1/ { idle_wrong += caller == arg0 || !caller; }
profile-97 /pid == 0/ { @idle[mod(arg0)] = count(); }
cpc:::page-faults-user-1 /pid == $target/ { @faults[ufunc(arg1)] = count(); }
cpc:::perf_count_sw_page_faults_min-user-100 /pid == $target/ { hundreds++; }
END {
	most = $1 * ((timestamp - start) / 10000000 + 1);
	printf("rate %d %d\n", all["profile-97"] > 0 && all["profile-97"] <= most,
	    all["profile-10ms"] > 0 && all["profile-10ms"] <= most);
	printf("both or neither %d\nidle %d %d\n", wrong, idle > 0, idle_wrong);
	printf("hundreds %d\n", hundreds > 0 && hundreds < 100);
	trunc(@user, 1); trunc(@idle, 1); trunc(@faults, 1);
	printa("%s %A %k\n", @user); printa("%a\n", @idle); printa("%A %@d\n", @faults);
}
EOF
sed -i 's/+0x[0-9a-f]*$//' stdout
expect_output 'samples have a PC, a thread and stacks, and counts are exact' 'rate 1 1
both or neither 0
idle 1 0
hundreds 1
stacks stacks`spin
stacks`spin
stacks`main
libc.so.6`__libc_start_call_main
libc.so.6`__libc_start_main
stacks`_start
vmlinux
stacks`touch 1000'

run_recorded -qn 'tick-10ms { wrong += (arg0 != 0) == (arg1 != 0) || cpu != 0 || (arg0 && !stackdepth); }
	tick-10ms /pid == $target && arg1/ { @[ufunc(arg1)] = count(); }
	tick-20ms { others += pid != $pid; }
	END { trunc(@, 1); printa("%A ", @); printf("%d %d", wrong, others); }' -c 'taskset -c 0 ./stacks spin'
expect_output 'a tick that asks what it interrupted is a sample of one CPU, and no other tick is' 'stacks`spin 0 0'
if has "a tick that reads the kernel's memory" types /proc/kcore; then
	run -qn 'tick-10ms { printf("%d %d", arg0, curthread->tgid == $pid); exit(0); }'
	expect_message 'a tick that reads memory stays in the tracer, and says so' 'interrupts nothing.*reads memory'
fi

# The clause stops the reader, and the buffer holds a few stacks.
run -c './stacks spin' -wq -b 32k -n 'BEGIN { system("sleep 0"); }
	cpc:::page-faults-user-1 /pid == $target && !paused++/ { system("sleep 2"); }
	cpc:::page-faults-user-1 /pid == $target/ { @[ustack(1)] = count(); }'
expect_message 'lost samples are counted' '[0-9]+ drops on CPU'

run -c 'bash -c "./stacks spin; sleep 60"' -wq -b 32k -n 'cpc:::page-faults-user-1 /execname == "stacks" && !paused++/ { system("sleep 4"); }
	cpc:::page-faults-user-1 { @[ustack(1)] = count(); } tick-5s { exit(0); }'
expect_message 'also if the program calls exit()' '[0-9]+ drops on CPU'

echo 100 > /proc/sys/kernel/perf_event_max_sample_rate
run -qn 'profile-4999 { @ = count(); } tick-1s { exit(0); }'
echo 100000 > /proc/sys/kernel/perf_event_max_sample_rate
expect_message 'so are throttled ones' '[0-9]+ drops .*throttled'

run -ln 'profile:::profile-*7, cpc:::*faults-*'
check 'some are listed' test "$(grep -cE ' (profile-97|profile-997|major-faults-all-1000000)$' stdout)" = 3

run -c true -n 'cpc:::PAPI_tot_cyc-all-100000'
expect_error 'a hardware event needs a PMU' 'has no PMU'
run -n 'cpc:::faults-all-1, cpc:::page-faults-user-10'
expect_error 'a software event can have one probe' 'count the same event'
run -n 'cpc:::no-such-event-all-100000'
expect_error 'an unknown event is named' 'no-such-event-all-100000 is not EVENT-user-COUNT'
run -n 'cpc:::cpu_clock-all-9999'
expect_error 'a clock is as fast as the kernel allows' 'shortest period is 10us'
run -n 'profile:::profile-100us'
expect_error 'too high a rate is refused' 'shortest period is 200us'
run -n 'profile:::profile-97 { trace(copyinstr(arg1)); }'
expect_error 'memory cannot be read at a sample' '1:[0-9]+: cannot capture this .* no memory'
run -x without=perf -n 'profile:::profile-97'
expect_error 'without perf, the option is named' CONFIG_PERF_EVENTS
done_testing
