#!/usr/bin/env bash
# The ordinary programs on a kernel that seems to lack a feature. WITHOUT picks the features.

# shellcheck source=t/live/ordinary.bash
. "$(dirname "$0")/../live/ordinary.bash"

for feature in ${WITHOUT:-hist eprobe kprobe btf perf}; do
	check_ordinary_programs "$feature"
done
done_testing
