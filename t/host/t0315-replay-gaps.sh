#!/usr/bin/env bash
# A lost firing must not turn into a false value.
. "$(dirname "$0")/../lib.sh"

# capture < LINES, each "CPU TID CALL in|out VALUE" or "lost CPU". They are 1 us apart.
capture() {
	awk '$1 == "lost" { printf "CPU:%d [LOST 2 EVENTS]\n", $2; next }
	{
		printf "%16s-%d [%03d] ..... 10.%06d: sys_%s", "t", $2, $1, NR, $3
		printf $4 == "in" ? "(fd: %x)\n" : " -> 0x%x\n", $5
	}' > trace.txt
}

# ask NAME PROGRAM ANSWER
ask() {
	run --replay trace.txt -qn "$2"
	expect_output "$1" "$3"
}

entry='syscall::dup:entry { self->fd = arg0; }'
guarded='syscall::dup:return /self->fd/ { printf("%d:%d ", self->fd, arg0); self->fd = 0; }'

capture <<'LINES'
0 7 dup in 1
0 7 dup out 1
0 7 dup in 2
lost 0
0 7 dup out 3
0 7 dup in 4
0 7 dup out 4
LINES
ask 'an entry is not paired with a later return' "$entry $guarded" '1:1 4:4'
expect_message 'what is discarded is counted' '1 dynamic variable drop \(discarded'
ask 'nor is it through an array' "${entry//self->fd/fd[tid]} ${guarded//self->fd/fd[tid]}" '1:1 4:4'
ask 'with no predicate, the line is left out whole' \
	"$entry"' syscall::dup:return { printf("%d", arg0); printf(":%d ", self->fd); }' '1:1 4:4'
expect_message 'and counted' '1 skipped statement '
ask 'a this-> variable passes it on' \
	"$entry"' syscall::dup:return { this->fd = self->fd; } syscall::dup:return { printf("%d ", this->fd); }' '1 4'
ask 'a predicate that computes with it turns the firing away' \
	"$entry"' syscall::dup:return /(this->d = arg0 - self->fd) >= 0/ { printf("%d ", this->d); }' '0 0'
ask 'and so does an if' "$entry"' syscall::dup:return { if (arg0 != self->fd) { @ = count(); } } END { printa("%@d\n", @); }' \
	'# @ is incomplete: firings were lost'
ask 'a global passes it on' "$entry"' syscall::dup:return { g = self->fd; printf("%d:%d ", g, arg0); }' '1:1 4:4'
ask 'and so does one that a lost firing could have assigned' \
	'syscall::dup:entry { g = arg0; } syscall::dup:return { printf("%d:%d ", g, arg0); }' '1:1 4:4'
ask "a skipped printf() does not take the clause's printa() with it" \
	'BEGIN { @ = count(); } syscall::dup:entry { n[1]++; } END { printf("n: "); trace(n[1]); printa("%@d begun", @); }' '1 begun'
ask 'a global that only counts is kept' 'syscall::dup:entry { n++; } END { trace(n); }' 3
expect_message 'and is said to be short' '^dtracefs: n is incomplete: firings were lost'
ask 'a depth can be started afresh' 'self int n; syscall::dup:entry { if (!self->n) self->n = 0; self->n++; }
	syscall::dup:return /self->n/ { printf("%d:%d ", arg0, self->n--); }' '1:1 4:1'
ask 'a string is discarded too' 'syscall::dup:entry { self->s = lltostr(arg0); }
	syscall::dup:return { printf("%s ", self->s); }' '1 4'
ask 'a member too' 'struct call { int fd; }; self struct call call; syscall::dup:entry { self->call.fd = arg0; }
	syscall::dup:return { printf("%d ", self->call.fd); }' '1 4'
ask 'a variable that is then set to 0 is known' 'syscall::dup:entry { self->fd = arg0 % 4; }
	syscall::dup:return { printf("%d ", self->fd); }' '1 0'
ask 'the statements after a skipped one run, so a script recovers' \
	'self long last; syscall::dup:return { this->gap = arg0 - self->last; self->last = arg0; } syscall::dup:return { printf("%d ", this->gap); }' '1 1'
ask 'a running total stays unknown' 'syscall::dup:entry { self->n += 1; } syscall::dup:return { printf("%d ", self->n); }' 1
ask 'what no lost probe writes is kept' 'BEGIN { name[3] = "three"; } syscall::dup:return /arg0 == 3/ { trace(name[arg0]); }' three
ask 'a speculation does not outlive its variable' 'syscall::dup:entry { self->s = speculation(); }
	syscall::dup:entry /self->s/ { speculate(self->s); printf("%d ", arg0); }
	syscall::dup:return /self->s/ { commit(self->s); self->s = 0; }' '1 4'

ask 'totals say that they are incomplete' 'BEGIN { @once = count(); } syscall::dup:entry { @calls = count(); }' \
	'1
	3
	# @calls is incomplete: firings were lost'
ask 'until they are cleared' 'syscall::dup:entry { @ = count(); } syscall::dup:return { printa("%@d", @); clear(@); printf("\n"); }' \
	'1
	1
	# @ is incomplete: firings were lost
	1'
run --replay trace.txt -x oformat=json -qn 'syscall::dup:entry { @ = count(); }'
check 'in JSON too' grep -q '"incomplete":true' stdout
run --replay trace.txt -x oformat=folded -qn 'syscall::dup:entry { @[probefunc] = count(); }'
expect_output 'and in folded stacks' $'# incomplete: firings were lost\ndup 3'

capture <<'LINES'
1 8 dup in 9
lost 1
0 7 dup in 1
0 7 dup out 2
1 8 dup out 9
0 7 dup in 3
0 7 dup out 3
LINES
ask 'a thread may have visited the CPU whose records are missing' "$entry $guarded" '3:3'

capture <<'LINES'
0 7 dup in 1
0 7 dup out 2
1 7 dup in 3
1 7 dup out 3
LINES
sed -i '1i # entries-in-buffer/entries-written: 4/6   #P:2' trace.txt
ask "nor is anything paired before a CPU's oldest event, if some were overwritten" "$entry $guarded" '3:3'

sed -i '/\[001\]/d' trace.txt
ask 'what was overwritten before the capture begins is not missing from it' 'syscall::: { @ = count(); }' 2

cat > calls.txt <<'TEXT'
sh-7 (      7) [001] ..... 10.000100: in: (vfs_write+0x0/0x410)
CPU:1 [LOST 2 EVENTS]
sh-7 (      7) [001] ..... 10.000200: out: (ksys_write+0x6b/0xf0 <- vfs_write)
sh-7 (      7) [001] ..... 10.000300: in: (vfs_write+0x0/0x410)
sh-7 (      7) [001] ..... 10.000307: out: (ksys_write+0x6b/0xf0 <- vfs_write)
TEXT
run funcslower --replay calls.txt vfs_write 0
check 'a tool that counts depths goes on after a gap' test "$(awk '/vfs_write/ { print $3 }' stdout)" = 7

# Eight threads move at random among three CPUs. Each call returns its argument, and no two have the same.
for seed in 1 2 3; do
	awk -v seed=$seed 'BEGIN {
		srand(seed)
		for (step = 1; step <= 20000; step++) {
			tid = 1 + int(rand() * 8); cpu = int(rand() * 3)
			if (!(leaving = open[tid])) open[tid] = step
			if (!missing[cpu] && rand() < 0.005) { missing[cpu] = 1 + int(rand() * 30); print "lost", cpu }
			if (missing[cpu]) missing[cpu]--; else print cpu, tid, "dup", leaving ? "out" : "in", open[tid]
			if (leaving) open[tid] = 0
		}
	}' | capture
	run --replay trace.txt -qn "$entry"' syscall::dup:return { printf("%d %d\n", self->fd, arg0); self->fd = 0; }'
	# shellcheck disable=SC2016 # awk's fields
	check "seed $seed: no pair is false, and most are kept" awk '$1 != $2 && NF { exit 1 } END { if (NR < 5000) exit 1 }' stdout
done

# The run that made this printed the pair "345 609". Before and after its drops, the workload made 40 calls.
run --replay "$TESTS/recordings/lossy/version-1.dat" -qn 'syscall::lseek:entry /execname == "flood"/ { self->offset = arg1; }
	syscall::lseek:return /self->offset/ { @[self->offset == arg0] = count(); self->offset = 0; }'
expect_output 'a version 1 recording has no gaps marked, and yet gives no false pair' \
	$'1 80\n# @ is incomplete: firings were lost'


for i in {1..11}; do
	printf 'a-7 [00%d] ..... 10.%06d: sched_waking: comm=a pid=7 prio=120 target_cpu=000\n' $((i > 1 && i % 2)) "$i"
done > after-exit.txt
cat >> after-exit.txt <<'END'
CPU:1 [LOST 12 EVENTS]
a-7 [001] ..... 10.000100: sched_waking: comm=a pid=7 prio=120 target_cpu=000
a-7 [000] ..... 10.000101: sched_waking: comm=a pid=7 prio=120 target_cpu=000
END
run --replay after-exit.txt -qn 'sdt::: { @ = count(); } sdt::: /++n == 2/ { exit(0); } END { trace(timestamp); }'
expect_output 'a run ends at the record that calls exit(), and a later loss is not its own' $'10000002000\n2'
check 'nor is that reported' test ! -s stderr
done_testing
