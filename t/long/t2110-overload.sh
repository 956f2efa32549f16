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

if has 'a function is paired with its own result' 'function ksys_lseek'; then
	start 'fbt::ksys_lseek:entry /execname == "flood"/ { self->offset = arg1; }
		fbt::ksys_lseek:return /self->offset/ { printf("%d %d\n", self->offset, arg1); self->offset = 0; }' -b 16k
	flood_with_stalls
	check 'a function is paired with its own result' no_line_has '$1 != $2'
fi

start 'syscall::lseek:entry /execname == "flood"/ { self->id = speculation(); speculate(self->id); printf("%d ", arg1); }
	syscall::lseek:return /self->id/ { speculate(self->id); printf("%d\n", arg0); }
	syscall::lseek:return /self->id/ { commit(self->id); self->id = 0; }' -b 16k -x nspec=16
flood_with_stalls
check 'a speculation holds one call' no_line_has 'NF != 2 || $1 != $2'

# flood_tool HEADING TOOL FLAG...
flood_tool() {
	: > stdout
	"$DTRACEFS" "$2" -x bufsize=256k "${@:3}" > stdout 2> stderr &
	tracer=$!
	await stdout "$1"
	flood_with_stalls
}

flood_tool SYSCALL dtruss -Ln flood
sed -i -n 's/^lseek(0x[0-9a-f]*, 0x\([0-9a-f]*\), 0x0) = \([0-9]*\) 0$/\1 \2/p; /^openat/p' stdout
check 'dtruss gives each call its own arguments' \
	no_line_has '/^openat/ ? /"missing"/ != /Err#2$/ || /"file\/"/ != /Err#20$/ : $1 != sprintf("%x", $2)'

flood_tool DESC errinfo -x bufsize=16k -n flood
check 'errinfo gives each call its own error' no_line_has '$2 ~ /^(lseek|close)$/ || $2 ~ /^open/ && $3 != 2 && $3 != 20'

if has 'funcslower goes on after a drop' 'function ksys_lseek'; then
	flood_tool FUNCTION funcslower -t -x bufsize=16k ksys_lseek 0
	check 'funcslower goes on after a drop' no_line_has '$NF != "ksys_lseek"'
fi

flood_tool PATH opensnoop -en flood
check 'opensnoop gives each path its own result' \
	no_line_has '!($5 == 0 && $6 == "file" || $5 == 2 && $6 == "missing" || $5 == 20 && $6 == "file/")'

# For each line it leaks five blocks of 300 bytes, among others, and frees some. It keeps to one CPU,
# since perf tells of a loss only with the next record there.
coproc LEAKER { exec taskset 1 "$BUILD/workloads/incidents" serve 5; }
request() {
	echo >&"${LEAKER[1]}" && read -ru "${LEAKER[0]}"
}
request
"$DTRACEFS" memleak -x bufsize=128k -x ustackbytes=256 -s 2 -p "$LEAKER_PID" > stdout 2> stderr &
tracer=$!
await stdout Tracing
kill -STOP $tracer
for _ in {1..200}; do request; done
kill -CONT $tracer
for _ in {1..20}; do pause; done
request
stop TERM
kill "$LEAKER_PID"
check 'memleak starts afresh after a drop' test "$(grep -cE '^(Firings were lost|1500 bytes in 5 blocks)' stdout)" = 2
check 'and shows no block that was freed' test "$(grep -c give_back stdout)" = 0

done_testing
