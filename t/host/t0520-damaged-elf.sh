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
	counts=$("$BUILD/helpers/mangle_elf" "$1" "$rounds") || return
	echo "$counts"
	for count in $counts; do
		((count > rounds / 4 && count < rounds)) || return
	done
}

check 'damaged copies of a library are read or refused' survives whole.so
check 'and of a stripped one' survives stripped.so
done_testing
