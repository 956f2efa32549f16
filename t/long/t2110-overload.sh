#!/usr/bin/env bash
# Under overload, forced drops give no false line and no false pair.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/../live/live.bash"

cp "$BUILD/workloads/flood" workload

run -wqn 'BEGIN { system("nice; cut -d \" \" -f 19 /proc/%d/stat", $pid); }' -c nice
expect_output 'the tracer has the best priority, and its children the usual one' $'0\n-20\n0'

# Runs the workload, and stops the tracer now and then.
flood_with_stalls() {
	./workload pairs 2500 &
	local workload=$! _
	until has_ended $workload; do
		kill -STOP "$tracer"
		pause && pause
		kill -CONT "$tracer"
		for _ in 1 2 3; do pause; done
	done
	wait $workload
	stop INT
}

# no_line_has AWK_CONDITION: and there are enough lines, and enough drops, for that to mean something.
no_line_has() {
	grep -q 'drops on CPU' stderr &&
		awk "NF && ($1) { print; wrong = 1 }"' END { exit wrong || NR < 500 }' stdout
}

entry='syscall::lseek:entry /execname == "flood"/ { self->offset = arg1; }'
pairs='syscall::lseek:return /self->offset/ { printf("%d %d\n", self->offset, arg0); self->offset = 0; }'
start "$entry $pairs" -b 16k --record recording.dat
flood_with_stalls
check 'a thread-local variable pairs no call with another' no_line_has '$1 != $2'
keep_replay recording.dat <(echo ready && cat stdout) stderr "$status" -qn 'BEGIN { printf("ready\n"); }' -n "$entry $pairs"

start "${entry//self->offset/offset[tid]} ${pairs//self->offset/offset[tid]}" -b 16k
flood_with_stalls
check 'nor does an array' no_line_has '$1 != $2'

start 'syscall::lseek:entry /execname == "flood"/ { in_vm++; @ = count(); }' -b 16k
flood_with_stalls
check 'seen plus reported is what was sent' drops_add_up "$(awk 'NF == 1 { print $1 }' stdout)" 20000
check 'and the total says that it is incomplete' grep -qx '# @ is incomplete: firings were lost' stdout

"$DTRACEFS" opensnoop -en flood -x bufsize=256k > stdout 2> stderr &
tracer=$!
await stdout PATH
flood_with_stalls
check 'opensnoop gives each path its own result' \
	no_line_has '!($5 == 0 && $6 == "file" || $5 == 2 && $6 == "missing" || $5 == 20 && $6 == "file/")'

done_testing
