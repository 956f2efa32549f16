#!/usr/bin/env bash
# Any user can have a malformed file mapped, and the tracer reads it as root.
. "$(dirname "$0")/../lib.sh"

cat > sample.cc <<'END'
#include <sys/sdt.h>
long total, table[4];
static int first(int x) { return x; }
extern "C" void *choose() { return (void *)first; }
__attribute__((visibility("hidden"))) int chosen(int) __attribute__((ifunc("choose")));
int (*volatile hook)(int);
namespace deep { template <class T> __attribute__((noinline)) T twice(T x) { return x + hook(x); } }
int work(int x)
{
	DTRACE_PROBE4(sample, work, x, total, table[x], 5);
	if (x > 9)
		throw x;
	return x ? deep::twice(x) + chosen(x) : hook(x);
}
END
g++ -O2 -shared -fPIC -Wl,-Bsymbolic,--build-id sample.cc -o whole.so
objcopy --only-keep-debug whole.so whole.debug
objcopy --strip-all --add-gnu-debuglink=whole.debug whole.so stripped.so

# Each part of the reader must have been reached in some copies, and have refused others.
survives() {
	local rounds=${ROUNDS:-1500} count counts
	counts=$("$BUILD/helpers/mangle_elf" "$1" "$rounds" "${@:2}") || return
	echo "$counts"
	for count in $counts; do
		((count > rounds / 4 && count < rounds)) || return
	done
}

check 'damaged copies of a library are read or refused' survives whole.so
check 'and of a stripped one' survives stripped.so
gcc -O2 -g -shared -fPIC "$TESTS/workloads/probes/typed.c" -o typed.so
g++ -O2 -g -shared -fPIC "$TESTS/workloads/probes/typed.cc" -o classes.so
ROUNDS=${ROUNDS:-500} check 'and its DWARF' survives typed.so types
ROUNDS=${ROUNDS:-500} check 'also that of C++' survives classes.so types

# With a frame built, the jump is no way out. With no rules to say so, it may be.
unwind_program() {
	printf '%s\n' '.globl f; .type f, @function; f: .cfi_startproc' "$2" \
		'push %rax; .cfi_def_cfa_offset 16; jmp *%rax; .cfi_endproc; .size f, . - f' > "$1.s"
	gcc -shared -nostdlib "$1.s" -o "$1.so"
}
unwind_program plain '.cfi_remember_state; .cfi_undefined 200; .cfi_restore_state'
unwind_program wide '.cfi_undefined 1000000'
unwind_program deep '.rept 1000; .cfi_remember_state; .endr'
# shellcheck disable=SC2016
run -c true --library plain.so --library wide.so --library deep.so -ln 'pid$target:*.so:f:return'
check 'an unwind program that asks for much memory is not run' \
	test "$(awk 'NR > 1 { print $3 }' stdout | xargs)" = 'wide.so deep.so'
done_testing
