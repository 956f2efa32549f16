#!/usr/bin/env bash
# -h and -G, and the probes that are then found in the program.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../lib.sh"

unset CC CFLAGS
mkdir source
cat > source/probes.d <<'END'
provider h264 {
	probe frame__done(int number, frame_t *frame) : (int number);
	probe idle(void);
};
END
cat > main.c <<'END'
#include "probes.h"
void other(void);
int main(int argc, char **argv)
{
	if (argc)
		H264_FRAME_DONE(argc, argv);
	else
		H264_IDLE();
	other();
	return H264_FRAME_DONE_ENABLED();
}
END
printf '#include "probes.h"\nvoid other(void) { H264_IDLE(); }\n' > other.c

# build COMPILER LANGUAGE
build() {
	"$DTRACEFS" -h -s source/probes.d &&
		$1 -x "$2" -O2 -Wall -Wextra -Wpedantic -Werror -c main.c other.c &&
		"$DTRACEFS" -G -s source/probes.d main.o other.o &&
		$1 -Wl,--fatal-warnings -o program probes.o main.o other.o && ./program
}

check 'the recipe builds C++' build g++ c++
check 'and C with clang' build clang c
check 'and with gcc' build gcc c

run -c ./program -ln 'h264$target:::'
awk 'NR > 1 { print substr($2, 1, 4), $3, $4, $5 }' stdout | sort > listed && mv listed stdout
expect_output 'the probes are listed' 'h264 program main frame-done
h264 program main idle
h264 program other idle'

strip program
run -c ./program -lvn 'h264$target:::frame-done'
check 'with their arguments, also once stripped' grep -q 'args\[1\]: int64_t' stdout

run -c ./program -Zln 'h264$target:::later'
expect_output '-Z lists nothing for probes that may come' 'ID PROVIDER MODULE FUNCTION NAME'

run -h -s source/probes.d -o named.h
check '-o names the output' cmp named.h probes.h
run -G -s source/probes.d main.c
expect_error '-G takes objects' 'main.c is not an ELF object'
echo 'provider a { probe log-in-done(id_t id); };' > hyphens.d
run -h -s hyphens.d
check 'a name may have hyphens' grep -q 'define A_LOG_IN_DONE(arg0)' hyphens.h
echo 'provider a { probe b__c(); probe b_c(); };' > twice.d
run -h -s twice.d
expect_error 'two probes cannot share a macro' 'twice.d:1:34: .*A_B_C'
echo 'BEGIN {}' > none.d
run -h -s none.d
expect_error 'a file must declare probes' 'declares no probes'
cat > lax.d <<'END'
# 2 providers, in the author's own style /*
#include "nonesuch.h"
provider a { # the first
	probe one(int);
	# error handling
	probe two();
}
provider b { probe three(); }
#pragma D attributes Evolving/Evolving/Common provider b name
END
run -fPIC -h -s lax.d
check 'a provider needs no semicolon, and # begins a comment' \
	diff <(grep -o '^#define [AB]_[A-Z]*(' lax.h) - <<< $'#define A_ONE(\n#define A_TWO(\n#define B_THREE('
run -qn 'provider a { probe b(); } BEGIN { trace(1); exit(0); }'
expect_output 'a clause may follow such a provider' 1
echo 'provider a { probe b(int c) : (int); };' > unnamed.d
run -h -s unnamed.d
expect_error 'a translated argument needs a name' 'unnamed.d:1:.*needs the name'

# has FILE PATTERN
has() {
	readelf -hn "$1" | grep -E "$2"
}

echo 'void _start(void) { }' > start.c
run -G -s source/probes.d
gcc -fcf-protection -nostdlib -o guarded start.c probes.o
check 'the object keeps CET' has guarded 'x86 feature: IBT, SHSTK$'
gcc -fcf-protection=branch -nostdlib -o guarded start.c probes.o
check 'and adds none that the code lacks' has guarded 'x86 feature: IBT$'
run -32 -G -s source/probes.d
gcc -m32 -fcf-protection -nostdlib -o guarded start.c probes.o
check '-32 makes one that a 32-bit program can take' has guarded 'x86 feature: IBT, SHSTK$'
for target in aarch64 aarch64_be; do
	CC="clang --target=$target-linux-gnu" run -G -s source/probes.d
	check "it is for \$CC's machine, $target, and keeps BTI" has probes.o 'AArch64 feature: BTI, PAC'
done
mkdir temporary
TMPDIR=temporary CC=clang CFLAGS='--target=riscv64-linux-gnu -flto -MD' run -G -s source/probes.d
check 'CFLAGS counts too' has probes.o 'Flags: .*RVC, double-float ABI'
check "and the compiler's files are removed" rmdir temporary
CC=false run -G -s source/probes.d
expect_error 'a compiler that fails is reported' 'false failed'
CC=false run -G -s source/probes.d main.o
check "the program's objects come before it" has probes.o 'Machine: .*X86-64'

run -h
expect_error '-h needs a file' 'give one with -s' 2
done_testing
