#!/usr/bin/env bash
# The README's commands that trace the kernel, as they are typed there, show what a known command does.

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"
# shellcheck source=t/docs.bash
. "$TESTS/docs.bash"

extract_examples "$PROJECT/README.md"
prepare_examples
ln -s "$DTRACEFS" bin/dtracefs

# A line of what the example must print.
answer() {
	case $(< "$1") in
	*'@[execname, probefunc] = count()'*) echo ' dd +write +1000$' ;;
	*'copyinstr(arg1)'*) echo ' openat:entry dd /dev/zero$' ;;
	*'quantize(arg2)'*) echo ' 512 \|@{40} 1001 ' ;;
	*execsnoop*) echo ' dd if=/dev/zero of=/dev/null count=1000 status=none$' ;;
	*) return 1 ;;
	esac
}

has_begun() {
	[ -s stdout ] || [ -s stderr ]
}

shows_its_answer() {
	local pattern
	cat "$1"
	pattern=$(answer "$1") || { echo 'this test has no answer for it' && return 1; }
	: > stdout 2> stderr
	bash -c "exec $(< "$1")" > stdout 2> stderr &
	tracer=$!
	if ! grep -q ' -c ' "$1"; then
		while_running $tracer has_begun
		dd if=/dev/zero of=/dev/null count=1000 status=none
		kill -INT $tracer
	fi
	status=0
	wait $tracer || status=$?
	[ $status = 0 ] && grep -E "$pattern" stdout && ! grep -E 'error|drop' stderr
}

for example in found/*.sh; do
	! needs_kernel "$example" || check "$(< "${example%.sh}.place")" shows_its_answer "$example"
done
done_testing
