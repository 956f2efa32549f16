#!/usr/bin/env bash
# Return probes on functions that end in tail calls.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
cp "$BUILD"/workloads/tails{,-stripped} .

RESULTS='pid$target:a.out:t_*:return { printf("%s %d\n", probefunc, (int)arg1); }'

callers_saw() {
	./tails 2>&1 | sed 's/^saw //'
}

run_recorded -c ./tails -qn "$RESULTS"
expect_output 'each call returns once, with what its caller gets; an abandoned one does not' "$(callers_saw)"
check 'and nothing is dropped' test -z "$(grep -v '^saw ' stderr)"

run -c ./tails-stripped -qn "$RESULTS"
expect_output 'also in a stripped program that has no PLT' "$(callers_saw)"

run -c ./tails -qs /dev/stdin <<'EOF'
pid$target::t_chain:entry, pid$target::t_mixed:entry { self->in = 1; self->works = 0; }
syscall::getppid:return /self->in/ { self->works++; self->worked = timestamp; }
pid$target::t_chain:return, pid$target::t_mixed:return
{
	printf("%s %d %d %d %A\n", probefunc, self->works, timestamp > self->worked, arg0 < 16, ufunc(ucaller));
	ustack(1);
	self->in = 0;
}
pid$target::lost_compare:return { printf("not reached\n"); }
EOF
sed -i 's/+0x.*//' stdout
expect_output "the time is after the callee's work, and the stack and offset are the function's own" \
	't_chain 1 1 1 tails`main
tails`t_chain
t_mixed 1 1 1 tails`main
tails`t_mixed'
expect_message 'a return that cannot be seen is counted' '1 drop.*tail call could not be followed'

if has 'a saved pointer after a tail call' 'hist triggers'; then
	run -c ./tails -qn 'pid$target::t_saved:entry { self->buffer = arg0; }
		pid$target::t_saved:return { printf("%s %d\n", copyinstr(self->buffer), arg1); }'
	expect_output 'a saved pointer is read when the call ends' '2a 42'
fi
done_testing
