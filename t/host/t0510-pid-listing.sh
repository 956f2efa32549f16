#!/usr/bin/env bash
# Which pid probes a program offers. Listing them needs no kernel support.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../lib.sh"

# list DESCRIPTIONS: leaves each probe's module, function and name.
list() {
	run -c ./program -ln "$1"
	awk 'NR > 1 { print $3, $4, $5 }' stdout > listed && mv listed stdout
}

cat > program.c <<'END'
static __attribute__((used)) int hidden(int x) { return x; }
int main(void) { return 0; }
__asm__(".type two, @function\n two: xor %eax, %eax\n ret\n .size two, . - two\n"
	".type data, @function\n data: jmp 1f + 1\n 1: mov $0xc3, %eax\n ret\n .size data, . - data\n"
	".type wide, @function\n wide: lock incl (%rdi)\n ret\n .size wide, . - wide\n"
	".type fill, @function\n fill: vmovd %esi, %xmm0\n ret\n .size fill, . - fill\n");
#define COPY(name) __asm__(".type " name ", @function\n" name ": ret\n .size " name ", 1\n");
COPY("sum.partition") COPY("sum") COPY("sum.isra.0") COPY("sum.part.0") COPY("_Z3addi.constprop.0") COPY("_Z3addi.part.0")
END
gcc -O2 -g -Wl,--build-id program.c -o program

list 'pid$target:a.out:two:'
expect_output 'entry, return and each instruction' 'program two entry
program two return
program two 0
program two 2'

list 'pid$target:libc:malloc:entry, pid$target:libc.so.?:strlen:return'
expect_output 'libraries are loaded first, and IFUNCs resolved' 'libc.so.6 malloc entry
libc.so.6 strlen return'

list 'pid$target:a.out:[dw][ai][td][ae]:*r*'
expect_output 'unsafe places are left out' 'program data entry
program wide return'
expect_message 'and named' 'data:.* cannot be told apart.*wide:entry .*cannot step'

list 'pid$target:a.out:fill:entry'
expect_output 'an entry moves past an instruction that changes no argument' 'program fill entry'

list 'pid$target:a.out:sum:entry, pid$target:a.out:add:entry'
expect_output "a function's name means the compiler's copies too, but not its parts" 'program sum entry
program sum.isra.0 entry
program add.constprop.0 entry'
list 'pid$target:a.out:su[m]:entry'
expect_output 'unless it ends in brackets' 'program sum entry'

objcopy --only-keep-debug program program.debug
objcopy --strip-all --add-gnu-debuglink=program.debug program
list 'pid$target:program:hid*:entry'
expect_output 'symbols come from a separate debug file' 'program hidden entry'

run -c ./program -ln 'pid$target:::'
expect_error 'too many instructions are refused before all are found' 'more than 50000 uprobes'
run -ln 'pid$target:::entry'
expect_error 'the provider needs a process' 'needs one process'
run -ln 'pid*::main:entry'
expect_error 'or a module' 'pid\* needs a module'
ln -s program alias.so.3
list 'pid$target:alias.so.3:hid*:entry'
expect_output 'a module matches by the name of a link to it' 'program hidden entry'
cp program libold-2.31.so
run -c true --library libold-2.31.so -ln 'pid$target:libold:hid*:entry'
check 'and by its name up to a version' grep -q 'libold-2.31.so  *hidden entry' stdout
run -ln 'pid4194305:::entry'
expect_error 'a process must exist' 'there is no process 4194305'
run -c ./program --library program.c -ln 'pid$target:::entry'
expect_error '--library takes an ELF file' 'program.c is not an ELF file'
run -c ./program -x without=perf -ln 'pid$target:::entry'
expect_error 'without perf, the option is named' CONFIG_PERF_EVENTS
run -x without=perf -ln 'shop*:::'
expect_error 'also for static probes in every process' CONFIG_PERF_EVENTS
run -x without=perf -Zqn 'shop*:::, profile:::profile-* { } BEGIN { exit(0); }'
expect_message 'and under -Z' 'programs cannot be probed.*CONFIG_PERF_EVENTS'
expect_message 'as it is for a pattern of sampling probes' 'left out the profile-N.*CONFIG_PERF_EVENTS'
done_testing
