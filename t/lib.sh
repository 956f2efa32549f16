#!/usr/bin/env bash
# Sourced by every shell test, on the host and in a guest. Prints TAP.
#
#   run -qn 'BEGIN { trace(1); exit(0); }'
#   expect_output 'trace prints an integer' 1
#   done_testing

set -u
export LC_ALL=C TZ=UTC
TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
BUILD=${BUILD:-$TESTS/../build}
DTRACEFS=${DTRACEFS:-$BUILD/bin/dtracefs}
# shellcheck disable=SC2034 # for the tests
case $HOSTTYPE in
arm) LIBC=/lib/arm-linux-gnueabihf/libc.so.6 ;;
*) LIBC=/lib/$HOSTTYPE-linux-gnu/libc.so.6 ;;
esac
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit 1
: > stdout
: > stderr
status=0
test_count=0
failure_count=0

# A run may be left out, and then the checks that follow it are skipped: see t/live/needs.bash.
skip_reason='' next_skip_reason=''
begin_run() {
	skip_reason=$next_skip_reason next_skip_reason=''
	[ -z "$skip_reason" ]
}

# Runs dtracefs. Leaves the files stdout and stderr, and $status.
run() {
	begin_run || return 0
	status=0
	timeout -k 5 "${RUN_SECONDS:-60}" "$DTRACEFS" "$@" > stdout 2> stderr || status=$?
}

# check NAME COMMAND...
check() {
	local name=$1
	shift
	[ -z "$skip_reason" ] || { skip "$name" "$skip_reason" && return; }
	test_count=$((test_count + 1))
	if "$@" > check.log 2>&1; then
		echo "ok $test_count - $name"
		return
	fi
	failure_count=$((failure_count + 1))
	echo "not ok $test_count - $name"
	{
		cat check.log
		echo "exit status $status"
		head -n 15 stdout stderr
	} | sed 's/^/# /'
}

skip() {
	test_count=$((test_count + 1))
	echo "ok $test_count - $1 # SKIP $2"
}

# Blank lines go, and each run of spaces becomes one.
squeeze() {
	awk 'NF { $1 = $1; print }'
}

succeeded_with() {
	diff -u <(squeeze <<< "$1") <(squeeze < stdout) && [ "$status" = 0 ]
}

succeeded_exactly() {
	diff -u - stdout && [ "$status" = 0 ]
}

failed_with() {
	[ "$status" = "$1" ] && grep -qE -- "$2" stderr
}

# expect_output NAME TEXT: the last run succeeded and printed TEXT, spacing aside.
expect_output() {
	check "$1" succeeded_with "$2"
}

# expect_exactly NAME < TEXT: the same, byte for byte.
expect_exactly() {
	check "$1" succeeded_exactly
}

# expect_error NAME PATTERN [STATUS]: the last run failed and said so.
expect_error() {
	check "$1" failed_with "${3:-1}" "$2"
}

# expect_message NAME PATTERN: the last run succeeded, with this on standard error.
expect_message() {
	check "$1" failed_with 0 "$2"
}

fits_one_screen() {
	awk 'length > 80 || NR > 24 { print "past 24x80: " $0; exit 1 } END { if (!NR) exit 1 }' "$1"
}

# by_machine X86_64 ARM64 [ARMHF [RISCV64]]: prints the one for this processor, or else arm64's.
by_machine() {
	case $HOSTTYPE in
	aarch64) echo "$2" ;;
	arm) echo "${3-$2}" ;;
	riscv64) echo "${4-$2}" ;;
	*) echo "$1" ;;
	esac
}

# bail_out REASON: fails a test that cannot go on.
bail_out() {
	check "$1" false
	done_testing
	exit 1
}

done_testing() {
	echo "1..$test_count"
}
