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
done_testing
