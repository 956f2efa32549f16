#!/usr/bin/env bash
# Generated programs print the same from hist triggers as from the VM.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"
# shellcheck source=t/live/both-paths.bash
. "$TESTS/live/both-paths.bash"

needs 'aggregation in the kernel' 'hist triggers'

first=${FIRST_PROGRAM:-0} count=${PROGRAMS:-100} batch=50

# A program whose predicate is never true would agree for no good reason.
most_programs_count() {
	awk -v least=$((batch / 2)) '/^program/ { is_new = 1; next }
		NF && is_new { counting++; is_new = 0 } END { exit counting < least }' vm.out
}

for ((from = first; from < first + count; from += batch)); do
	"$BUILD/workloads/programs" $from $batch > programs.d
	run_both $from require -s programs.d
	check "programs $from to $((from + batch - 1)) agree" paths_agree
	check "most of them count something" most_programs_count
	check "hist tables held their data" test "$held" -gt 1000
done
done_testing
