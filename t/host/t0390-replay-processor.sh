#!/usr/bin/env bash
# The D library's constants are those of the recording's processor.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

write_dat=$BUILD/helpers/write_dat
flags='BEGIN { printf("%o %o %o\n", O_DIRECTORY, O_DIRECT, O_CLOEXEC); }'

"$write_dat" -m x86_64 > x86.dat
run --replay x86.dat -qn "$flags"
expect_output "x86-64's flags" '200000 40000 2000000'
"$write_dat" -m aarch64 > arm.dat
run --replay arm.dat -qn "$flags" -n 'BEGIN { trace(R_PC); }'
expect_output "arm64's flags and registers" $'40000 200000 2000000\n32'
"$write_dat" -m '' > unknown.dat
run --replay unknown.dat -qn "$flags"
expect_error 'neither is taken for an unknown processor' O_DIRECTORY
done_testing
