#!/usr/bin/env bash
# Over generated captures and programs, every shortcut gives what the general path gives.
. "$(dirname "$0")/../lib.sh"

# agrees CAPTURE PROGRAM
agrees() {
	run --replay "$1" --arch x86_64 -qs "$2" -x noshortcuts
	grep '^ended at' stdout && mv stdout general.out && mv stderr general.err || return
	run --replay "$1" --arch x86_64 -qs "$2"
	cat "$2" && cmp general.out stdout && cmp general.err stderr
}

all_agree() {
	agrees capture.txt 0.d && agrees capture.txt 1.d && agrees capture.txt 2.d && agrees lossy.txt 3.d
}

for seed in $(seq "${SEEDS:-10}"); do
	python3 "$TESTS/host/random_replay.py" "$seed"
	run --replay capture.txt --arch x86_64 -qn 'syscall:::entry { printf("%d %s\n", tid, execname); }'
	expect_output "seed $seed: each thread has its name of the time" "$(cat names)"
	check "seed $seed: the same output and errors as with noshortcuts" all_agree
done

awk 'BEGIN { for (i = 0; i < 30000; i++) {
	if (i % 3 == 0) printf "a-7 [000] ..... 1.%06d: task_rename: pid=7 oldcomm=a newcomm=n%d oom_score_adj=0\n", i, i / 3 % 5000
	else printf "a-7 [000] ..... 1.%06d: sys_enter: NR 3 (0, 0, 0, 0, 0, 0)\n", i } }' > renames.txt
run --replay renames.txt --arch x86_64 -x aggsortkey -qn 'syscall:::entry { @[execname] = count(); }'
expect_output 'more names than the pool holds are each counted' "$(seq -f 'n%g 4' 0 4999 | sort)"
done_testing
