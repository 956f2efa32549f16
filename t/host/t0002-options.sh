#!/usr/bin/env bash
# The options of Oracle's and illumos's DTrace, and the ways to set one.
# shellcheck disable=SC2016 # dollars here are D
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

for option in amin=Stable/Stable/Common bpflog bpflogsize=1m core ctypes=c debug disasm=8 kdefs \
	late=static lazyload=true linkmode=dynamic linktype=elf lockmem=unlimited nolibs pcapsize=2k \
	pgmax=4 tree=4 useruid=500 version=1.6.3 zone=global; do
	gives "$option is accepted" "#pragma D option $option
		BEGIN { trace(1); }" 1 -x "$option"
done
run -x lockmem=plenty -n BEGIN
expect_error 'its value is still checked' 'lockmem takes a size .*, or unlimited'
run -x version=2.1 -n BEGIN
expect_error 'a later version of D is refused' 'version takes a version of D'
run -x grabanon -n BEGIN
expect_error 'and so is anonymous tracing' 'grabanon is not supported'
gives 'aggpercpu gives the totals' 'BEGIN { @ = sum(5); }' 5 -x aggpercpu
expect_message 'and says that it does no more' 'aggpercpu has no effect: only totals'

SORTED='BEGIN { @["a"] = sum(2); @["b"] = sum(1); }'
gives 'a flag takes a number' "$SORTED" $'a 2\nb 1' -x aggsortkey=1
gives 'and 0 turns it off' "$SORTED" $'b 1\na 2' -x aggsortkey -x aggsortkey=0

DTRACE_OPT_AGGSORTKEY='' DTRACE_OPT_STRSIZE=3 gives 'the environment sets options' \
	"$SORTED"' BEGIN { trace("long"); }' $'lo\na 2\nb 1'
DTRACE_OPT_STRSIZE=3 gives 'and a flag overrides it' 'BEGIN { trace("long"); }' lon -x strsize=4
DTRACE_OPT_STRSIZE=x run -n BEGIN
expect_error 'a bad variable is named' 'the environment has DTRACE_OPT_STRSIZE=x'

printf '/* licence */\n#!/usr/sbin/dtrace -Cs\nBEGIN { trace(A + B); exit(0); }' > sum.d
run -qCs sum.d -x cppargs='-DA=1  -DB=2'
expect_output 'cppargs passes its words to cpp, which sees no #! line' 3

KEPT=k GONE=g CHANGED=old run -qn 'BEGIN { }' -x setenv=CHANGED=first -x setenv=CHANGED=new \
	-x unsetenv=GONE -c 'sh -c "echo $KEPT ${GONE-unset} $CHANGED"'
expect_output "setenv and unsetenv change the command's environment" 'k unset new'
GONE=g gives 'and no other' 'BEGIN { system("echo $GONE"); }' g -w -x unsetenv=GONE
run -x setenv=NAME -n BEGIN
expect_error 'setenv needs a value' 'setenv takes NAME=VALUE'

run -x pspec -n 'int*x { }'
expect_error 'pspec takes int*x for a description' 'description :::int\*x does not match'

LC_ALL=C run -x aggpack -x encoding=utf8 -qn 'BEGIN { @ = quantize(1); exit(0); }'
check 'encoding overrides the locale' grep -q █ stdout
LC_ALL=C.UTF-8 run -x aggpack -x encoding=ascii -qn 'BEGIN { @ = quantize(1); exit(0); }'
check 'either way' grep -q ': X :' stdout

run -x statusrate=300ms -qn 'BEGIN { t = timestamp; exit(0); } END { trace(timestamp - t >= 300000000); }'
expect_output 'after exit(), END waits for a statusrate that is given' 1

echo '#pragma D option quiet' > empty.d
run -s empty.d
expect_error 'an empty script is an error' 'empty.d: empty D program translation unit'
run -x empty -s empty.d
expect_error 'and with the option empty it has nothing to run' 'no probes matched'
gives 'unless another source has' 'BEGIN { trace(1); }' 1 -x empty -s empty.d

ln -s "$DTRACEFS" dtrace
DTRACEFS=./dtrace run -V
expect_output "under DTrace's name, -V has DTrace's form" 'dtrace: D 2.0'

done_testing
