#!/usr/bin/env bash
# Eight runs at once, beside trace-cmd and another tool's kprobe. Most of them go without a feature.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/../live/safety.bash"

needs neighbours 'events for single calls' types

PROGRAM='int order, wrong;
	BEGIN { printf("ready\n"); }
	syscall::lseek:entry /arg0 == 777/ { @sum[execname] = sum(arg1); }
	syscall::lseek:entry /arg0 == 777/ { self->in = 1; order = order * 10 + 1; }
	syscall::lseek:entry /arg0 == 777/ { wrong += order != 1; order = 0; }
	syscall::lseek:return /self->in/ { @errors[errno] = count(); self->in = 0; }
	fbt::__x64_sys_lseek:entry /execname == "tasks"/ { @calls = count(); }
	END { printa("%s %@d\n", @sum); printa("%d %@d\n", @errors); printa("%@d\n", @calls); trace(wrong); }'
RUNS=(pushdown={auto,off} without={hist,eprobe,kprobe,btf,perf} 'without=hist,eprobe,kprobe,btf,perf')
declare -A tracers

echo "p:other/tool $(first_function __x64_sys_lseek SyS_lseek)" >> $TRACEFS/$PROBE_FILE
name_count=$(< $TRACEFS/saved_cmdlines_size)
mkfifo began ended
trace-cmd record --cmdlines-size 4096 -e other:tool -f 'COMM=="tasks"' -e syscalls:sys_enter_bpf \
	sh -c 'echo > began; cat ended' > /dev/null 2>&1 &
recorder=$!
timeout 240 cat began > /dev/null
before=$(tracefs_state)

for option in "${RUNS[@]}"; do
	"$DTRACEFS" -x "$option" -qn "$PROGRAM" > "$option.out" 2>&1 &
	tracers[$option]=$!
done
for option in "${RUNS[@]}"; do
	while_running "${tracers[$option]}" test -s "$option.out"
done
"$TASKS" threads 50
kill -INT "${tracers[@]}"
for option in "${RUNS[@]}"; do
	status=0
	wait "${tracers[$option]}" || status=$?
	mv "$option.out" stdout
	expect_output "-x $option counts exactly, with clauses in source order" $'ready\ntasks 5100\n9 200\n200\n0'
done

check "the others' settings are as they were" tracefs_is "$before"
perl -e 'syscall(321, -1, 0, 0)'
timeout 240 tee ended < /dev/null
wait $recorder
trace-cmd report > shown
check 'trace-cmd has every hit of the kprobe, with its name' test "$(grep -c '^ *tasks-.* tool: ' shown)" = 200
check 'no run called bpf(2)' diff <(echo perl) <(awk '/ sys_enter_bpf: / { sub(/-.*/, "", $1); print $1 }' shown)

echo "$name_count" > $TRACEFS/saved_cmdlines_size
echo '-:other/tool' >> $TRACEFS/$PROBE_FILE

run doctor -x without=hist,eprobe,kprobe,btf,perf
for row in 'kprobes KPROBE_EVENTS' 'event PROBE_EVENTS' 'hist HIST_TRIGGERS' 'perf PERF_EVENTS' 'BTF DEBUG_INFO_BTF'; do
	check "doctor names CONFIG_${row#* }" grep -q "CONFIG_${row#* }" <(grep -A 1 "^${row% *} .* missing " stdout)
done
check 'and lists the options together' diff <(sed -n 's/^    CONFIG_\(KPROBE_EVENTS\|KPROBES\|MODULES\|PERF_EVENTS\|HIST_TRIGGERS\)=y$/\1/p' stdout) - \
	<<< $'KPROBE_EVENTS\nPERF_EVENTS\nHIST_TRIGGERS'
check 'and what a program that is refused needs' grep -q CONFIG_KPROBE_EVENTS <(grep -A 1 '^tcp  *refused' stdout)
before=$(tracefs_state)
run doctor
check 'it accepts the usual programs' test "$(grep -c ' accepted$' stdout)" = 9
check 'it leaves tracefs as it was' tracefs_is "$before"
check 'it says what it tried for each tick' \
	test "$(grep -c '^    tried: ' stdout)" = $(($(grep -c ' ok  ' stdout) - 1))
check 'every self-test can be run' test "$(grep -c 'could not be run' stdout)" = 0
check 'it finds what every kernel has' \
	test "$status:$(grep -vE '^(graph|hardware|event probes|hist|hwlat|syscall ev|BTF|data|kernel mem)' stdout | grep -c ' ok  ')" = 0:9
if has 'doctor finds hist triggers' 'hist triggers'; then
	check 'and hist triggers' grep -qE '^hist .* ok  ' stdout
fi
if given 'doctor finds event probes' 'the kernel has none' grep -q 'e\[:\[<group>' $TRACEFS/README; then
	check 'and event probes' grep -qE '^event probes .* ok  ' stdout
fi

# Most kernels pass these self-tests, so the record of this boot is made to say otherwise.
for name in eprobe-filter user-loads unique-names stack-trigger return-stacks string-lengths; do
	echo "$(< /proc/sys/kernel/random/boot_id) fail $name"
done >> /run/dtracefs-0
run -c 'head -c0 /etc/passwd' -qn 'syscall::openat:entry /pid == $target && copyinstr(arg1) == "/etc/passwd"/ {
		printf("%d\n", stackdepth > 1); self->in = 1;
	}
	fbt::do_sys_openat2:, fbt::fd_install:entry /self->in/ { printf("%s %d\n", probename, stackdepth > 1); }
	syscall::openat:return { self->in = 0; }'
expect_output "the routes round other kernels' faults give the same answers" $'1\nentry 1\nentry 1\nreturn 1'
run -c "$BUILD/workloads/functions" -qn 'pid$target::take_text:entry { printf("%d\n", strlen(copyinstr(arg0))); }'
expect_output 'in a program too' $'0\n4\n255\n0'
rm /run/dtracefs-0

done_testing
