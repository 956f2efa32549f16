#!/usr/bin/env bash
# No tool is left out of the tests that `make test-kernels` runs.
. "$(dirname "$0")/../lib.sh"

for file in "$TESTS"/../toolkit/*.d; do
	tool=$(basename "$file" .d)
	check "a live test runs $tool" grep -qE "^\s*(watch|run) $tool\b" "$TESTS"/{live,long}/t*.sh
done
done_testing
