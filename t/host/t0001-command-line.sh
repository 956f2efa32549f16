#!/usr/bin/env bash
# The flags of dtrace(1), on programs that need no kernel.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

SAMPLE=$TESTS/../examples/sample.dat

run --help
check '--help fits one screen' fits_one_screen stdout
check 'and has examples' grep -q 'dtracefs -n' stdout
run -V
check '-V names the version' grep -qE '^dtracefs: dtracefs [0-9]+\.[0-9]+' stdout

run
expect_error 'no program is a usage error' 'no program' 2
run -y
expect_error 'so is an unknown flag' 'unknown flag in -y' 2
run -n
expect_error 'and a missing value' 'value must follow -n' 2
run --replay "$SAMPLE" -c true -n BEGIN
expect_error 'and -c on a recording' 'cannot go with --replay' 2
run --replay "$SAMPLE" --arch intel -n BEGIN
expect_error 'an unknown processor is refused' "as uname -m gives it.*not 'intel'"
for flag in -A -a; do
	run $flag -n BEGIN
	expect_error "$flag is refused with the reason" 'anonymous tracing'
done

run -qn 'BEGIN { exit(7); }'
check "the status is exit()'s" test "$status" = 7
run -n 'BEGIN { exit(0); } END { }' -n 'ERROR'
check 'each description is announced' diff - stderr <<'END'
dtracefs: description 'BEGIN ' matched 2 probes
dtracefs: description 'ERROR' matched 1 probe
END

run -q -P 'dtrace { printf("%s ", probename); }' -i '1 { printf("by id "); exit(0); }'
expect_output '-P and -i name probes' 'BEGIN by id END'
run --replay "$SAMPLE" -q -f 'clock_nanosleep { @f = count(); }' -m 'task { @m = count(); }' \
	-n 'END { printa("%@d ", @f); }' -n 'END { trunc(@m); }'
expect_output '-f and -m do too' 20

perl -e 'pipe R, W; close R; open STDOUT, ">&W"; exec @ARGV' "$DTRACEFS" -ln BEGIN 2> stderr
check 'a list that nobody reads to its end is no error' test $? = 0 -a ! -s stderr
"$DTRACEFS" -ln BEGIN > /dev/full 2> stderr
check 'but one that cannot be stored is' grep -q 'cannot write the list' stderr

run -ln BEGIN
expect_exactly '-l lists' <<'END'
   ID   PROVIDER            MODULE                          FUNCTION NAME
    1     dtrace                                                     BEGIN
END

run -en 'BEGIN { printf("ran"); exit(3); }'
expect_output '-e only compiles' ''
run -Sen 'BEGIN { x = 1; }'
check '-S shows the bytecode' test -s stderr -a "$status" = 0
run -ven 'BEGIN { x = 1; }'
check '-v reports stability' grep -q 'Identifier Names: Stable' stdout

echo before > kept
run -o kept -qn 'BEGIN { printf("after\n"); exit(0); }'
check '-o appends' diff - kept <<< $'before\nafter\n'
run -o /dev/full -qn 'BEGIN { printf("lost\n"); exit(0); }'
expect_error 'output that cannot be written is an error' 'No space left'

run -x strsize=5 -qn 'BEGIN { trace(strjoin("abc", "def")); exit(0); }'
expect_output '-x sets an option' abcd
run -x strsiz=4 -n BEGIN
expect_error 'a misspelt option gets a suggestion' "did you mean 'strsize'"
run -b 12q -n BEGIN
expect_error 'a bad value says what is wanted' "bufsize takes a size.*'12q'"

run -qn 'BEGIN { system("echo ran"); exit(0); }'
expect_error 'a destructive action needs -w' 'destructive'
run -wqn 'BEGIN { system("echo ran"); exit(0); }'
expect_output 'and runs with it' ran
run -Zqn 'nonesuch:::x { } BEGIN { trace(1); exit(0); }'
expect_output '-Z allows a description that matches nothing' 1

run -qn 'BEGIN { printf("%d %s %s", $1 + 1, $$2, $$3); exit(0); }' 41 two -- -x
expect_output 'operands are macro arguments' '42 two -x'

printf '#!%s -C -DGREETING=5 -qs\r\n#include "more.h"\r\nBEGIN { self->unix = $1; trace(GREETING + MORE + self->unix); exit(0); }' \
	"$DTRACEFS" > script.d
echo '#define MORE 10' > more.h
chmod +x script.d
status=0
./script.d 100 > stdout 2> stderr || status=$?
expect_output 'a #! line may have several flags and CRLF' 115

mkdir headers library
echo '#define FROM_HEADER 3' > headers/header.h
printf '#include <header.h>\n#ifdef GONE\n#error\n#endif\nBEGIN { trace(FROM_HEADER * from_library); exit(0); }\n' > uses.d
echo 'inline int from_library = 4;' > library/one.d
run -qC -H -I headers -DGONE -UGONE -L library -s uses.d
expect_output '-I, -D, -U and -L' 12
expect_message '-H lists the headers' 'headers/header.h'
printf '#define X 1\n\nBEGIN { trace(nonesuch); }\n' > wrong.d
run -Cs wrong.d
expect_error 'an error under -C has the line of the script' '^dtracefs: wrong.d:3:15: '
run -s absent.d
expect_error 'a missing script is named' 'cannot read absent.d: No such file'
run -s /dev/zero
expect_error 'an endless script is refused' 'longer than 16 MiB'

run -qn 'END { printf("%d\n", $target > 0); }' -c 'echo "a  b" '\''$HOME'\' -c 'sh -c "sleep 0.2; echo last"'
expect_exactly 'tracing ends when every command has; quotes group words' <<< $'a  b $HOME\nlast\n1\n'
run -qn 'BEGIN { printf("%d", $target); exit(0); }' -c 'sleep 1000'
check 'a command is killed when tracing ends first' test ! -e "/proc/$(cat stdout)"
run -n BEGIN -c /no/such/command
expect_error 'a command that cannot run is named' 'cannot run /no/such/command: No such file'
run -n BEGIN -p 2147483646
expect_error 'so is a process that is not there' 'no process 2147483646'

run $'\xe2\x80\x93n' BEGIN
expect_error 'a flag pasted with an en dash is explained' 'typographic dash' 2
run -x temporal -x quietresize -x droptags -x lockmem=8m -qn 'BEGIN { trace(1); exit(0); }'
expect_output 'options with nothing to tune are accepted' 1
run -n $'#pragma D option libdir=/tmp\nBEGIN'
expect_error 'a script cannot choose a library' 'only on the command line'
run -x switchrate=0 -n BEGIN
expect_error 'a rate is not 0' 'switchrate takes a rate'
run -Sen 'BEGIN { trace(strlen(execname)); }'
expect_message '-S names subroutines' 'CALL .* strlen\['
expect_message 'and built-in variables' 'FACT .* execname$'
printf '#!%s -qCs\rBEGIN { trace(7); exit(0); }\r' "$DTRACEFS" > old-mac.d
run -qCs old-mac.d
expect_output '-C keeps what follows a #! line that ends in CR' 7
env --ignore-signal=CHLD "$DTRACEFS" -qCs old-mac.d > stdout 2> stderr
status=$?
expect_output '-C works under a parent that ignores SIGCHLD' 7

for words in --help -V tools 'tools opensnoop' 'clean --help' '--explain -n BEGIN' '-ev -n BEGIN'; do
	read -ra words <<< "$words"
	"$DTRACEFS" "${words[@]}" > /dev/full 2> stderr
	status=$?
	expect_error "${words[*]} fails on a full disk" 'cannot write the output: No space'
done
run --explain -n BEGIN -o /dev/full
expect_error 'so it does with -o' 'cannot write the output: No space'
"$DTRACEFS" -n 'BEGIN { exit(0); }' -o alone 2>&-
check 'a file does not get the messages of a closed standard error' test "$(grep -c . alone)" = 2

cp "$TESTS/../examples/sample.dat" kept.dat
ln -s kept.dat link.dat
echo 'BEGIN { @ = quantize(1); exit(0); }' > kept.d
while IFS='|' read -r words flags; do
	read -ra words <<< "$words"
	run -s kept.d "${words[@]}"
	expect_error "${words[*]} is refused" "^dtracefs: $flags need different files"
done << 'END'
--replay kept.dat --flamegraph link.dat|--replay and --flamegraph
--replay link.dat -o kept.dat|--replay and -o
--record kept.d|-s and --record
-o new --record ./new|-o and --record
--flamegraph new --heatmap ./new|--flamegraph and --heatmap
END
check 'and no file is touched' test "$(cmp kept.dat "$TESTS/../examples/sample.dat" && wc -l < kept.d)" = 1 -a ! -e new
run -s kept.d -o /dev/null --flamegraph /dev/null
expect_output 'a device may be shared' ''
run '-cecho a  word that ends in s' -qn BEGIN
expect_output "a flag's value is not taken for a #! line" 'a word that ends in s'

done_testing
