#!/usr/bin/env bash
# -h and -G, and the probes that are then found in the program.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../lib.sh"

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
run -h
expect_error '-h needs a file' 'give one with -s' 2
done_testing
