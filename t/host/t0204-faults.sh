#!/usr/bin/env bash
# A program reaches no memory but its own, and a fault ends only its clause.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# faults PATTERN STATEMENTS [DECLARATIONS]
faults() {
	run -qn "${3:-} BEGIN { $2; exit(1); } BEGIN { exit(0); }"
	expect_message "$2" "error on enabled probe ID 1 \(ID 1: dtrace:::BEGIN\): $1"
}

faults 'invalid address \(0x0\) in action #2' 'x = 0; trace(*(int *)x)'
faults 'invalid address \(0x40\)' '*(int *)64 = 1'
faults 'invalid address \(0x0\)' 'x = 0; printf("%s", stringof(x))'
faults 'invalid address \(0x0\)' 'trace(strlen(strchr("a", 98)))'
faults 'invalid address \(0x1000\)' 'trace(copyinstr(4096))'
faults 'divide-by-zero' 'x = 0; x = 1 % x'
faults 'invalid address' 'p = (char *)alloca(8); p[8] = 1'
faults 'invalid address' 'p = (char *)alloca(8); p[-1] = 1'
faults 'invalid size' 'p = (char *)alloca(8); *(int *)(p + 6) = 1'
faults 'invalid size' 'bcopy(alloca(8), alloca(8), -1)'
faults 'invalid address .*read-only' 'p = (char *)"literal"; *p = 0'
faults 'out of scratch space' 'n = -1ul; alloca(n)'
faults 'out of scratch space' 'n = 40000; alloca(n); alloca(n)'
faults 'index out of bounds \(4\)' 'i = 4; a[i] = 1' 'int a[4];'
faults 'index out of bounds \(-1\)' 'i = -1; trace(a[i])' 'int a[4];'
faults 'invalid address' 'p = &a[0]; p[4] = 1' 'int a[4]; int b[4];'

run -qn 'BEGIN { p = (int *)alloca(4); *p = 1; } BEGIN { q = alloca(4); trace(*p); } BEGIN { exit(0); }'
expect_message 'scratch from an earlier clause is gone, though more has been taken' 'invalid address'

run -qn 'struct s { int x[2]; }; self struct s v;
	BEGIN { p = &self->v.x[1]; *p = 3; trace(self->v.x[1]); exit(0); } END { trace(*p); }'
expect_output 'a pointer can write to a dynamic variable' 3
expect_message 'but only in the firing that took it' 'invalid address'

run -qn 'int a[2]; BEGIN { p = &a[1]; s = "abc"; t = (char *)s; exit(0); }
	END { *p = 4; t[1] = 88; printf("%d %s", a[1], s); }'
expect_output 'a pointer to a global lasts' '4 aXc'

run -qn 'BEGIN { z = 0; } BEGIN /1 / z/ { }
	BEGIN { printf("lost"); @ = count(); trace(*(char *)8); }
	ERROR { printf("%d:%d:%d:%d:%d ", arg1, arg2, arg3, arg4, arg5); } BEGIN { exit(0); }'
expect_output 'a fault discards the output, keeps the counts and fires ERROR' \
	$'1:1:1:4:0 1:2:2:1:8\n1'
expect_message 'the message names the place' 'divide-by-zero in predicate at .*:1$'

run -qn 'BEGIN, ERROR { z = 0; z /= z; } BEGIN { exit(0); }'
check 'a fault in ERROR does not fire it again' test "$(grep -c divide-by-zero stderr)" = 2

run -qn 'BEGIN { exit(3); printf("rest "); } BEGIN { printf("never "); } END { printf("end"); }'
check 'exit() lets its clause finish, and then only END runs' \
	test "$status $(cat stdout)" = '3 rest end'

run -qn $'BEGIN { exit(0); }\nEND { trace(xlate<bufinfo_t>((struct __io_buffer *)arg0).b_resid); }'
expect_message "a fault inside the library has the script's line" 'invalid address .* at -n:2$'

run -qn 'int a[4]; BEGIN { i = 1L << 62; a[i + 2] = 1; } BEGIN { trace(a[2]); exit(0); }'
expect_output 'an index does not wrap round' 0
expect_message 'and is named as it is' 'index out of bounds \(4611686018427387906\)'

run -qn 'int z, n; tick-1ms /n++ < 500/ { trace(1 / z); } ERROR { @ = count(); } tick-1ms /n == 500/ { exit(0); }'
expect_output 'ERROR fires for every fault' 500
# shellcheck disable=SC2016 # awk's fields
check 'though only the first at a place are shown, and the rest are counted' \
	awk '$3 == "more," { more += $2; next } /divide-by-zero/ { shown++ } END { exit shown != 20 || more != 480 }' stderr

run -x without=perf -qn 'tick-1ms { @[stack()] = count(); exit(0); }'
expect_message "with no sampling, a tick's stack is said to be empty" 'tick-1ms interrupts nothing, so its stacks are empty'
run -qn 'tick-1ms { exit(0); } END { stack(); }'
check 'only where a tick takes one' test ! -s stderr

done_testing
