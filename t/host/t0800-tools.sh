#!/usr/bin/env bash
# How a tool's declarations become its command line, its help and its page.
# shellcheck disable=SC2016

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

SAMPLE=$TESTS/../examples/sample.dat
cat > mine.d << 'END'
#pragma tool summary Print what it was given
#pragma tool flag -v LOUD say more
#pragma tool flag -x FAILED only failures
#pragma tool flag -n NAME:string a name
#pragma tool flag -r ROWS:int=20 so many
#pragma tool operand FIRST:int needed
#pragma tool operand SECOND:string=none not needed
#pragma tool note A note.
BEGIN { printf("%d %d [%s] %d %d %s %s\n", LOUD, FAILED, NAME, ROWS, FIRST, SECOND, $$2); exit(0); }
END

run mine.d 5
expect_output 'flags that are not given have their defaults' '0 0 [] 20 5 none none'
run ./mine.d -vxr 010 7 -n bob -- -two
expect_output 'flags group and mix with operands, and numbers are decimal' '1 1 [bob] 10 7 -two -two'
run mine.d 1 -n '"; BEGIN { exit(9); } \1 $1'
expect_output 'a value cannot become D' '0 0 ["; BEGIN { exit(9); } \1 $1] 20 1 none none'
run mine.d -x 1
expect_output "a bare -x is the tool's" '0 1 [] 20 1 none none'
run mine.d -x strsize=3 1
expect_output '-x NAME=VALUE still sets an option' '0 0 [] 20 1 no no'
run mine.d --help
expect_exactly 'the help comes from the declarations' << 'END'
Usage: dtracefs mine.d [FLAG]... FIRST [SECOND]
Print what it was given.
  -v            say more
  -x            only failures
  -n NAME       a name
  -r ROWS       so many (default 20)
  FIRST         needed
  SECOND        not needed (default none)
A note.
Every tool takes --duration SECONDS, -x NAME=VALUE, and long flags such as
--record FILE and --replay FILE. dtracefs tools NAME prints a tool's source.
END

while IFS='|' read -r words message; do
	read -ra words <<< "$words"
	run "${words[@]}"
	expect_error "${words[*]} is a usage error" "$message" 2
done << 'END'
mine.d|an operand is missing: FIRST
mine.d 1 2 3|one operand too many: 3
mine.d 1 -z|unknown flag in -z \(dtracefs mine.d --help
mine.d 1 -n|a value must follow -n
mine.d 1 -r 1x|ROWS is a whole number from 0 to 2147483647, not '1x'
mine.d 99999999999|FIRST is a whole number
mine.d 1 --duration 0|--duration is a whole number from 1
execsnop|did you mean execsnoop
tools nothing|there is no tool nothing
END

while IFS='|' read -r line message; do
	printf '#pragma tool summary S\n#pragma tool flag -a A taken\n#pragma tool %s\n' "$line" > bad.d
	run bad.d
	expect_error "#pragma tool $line is refused" "bad.d:3:.*expected $message"
done << 'END'
flg -v V|summary, note, flag or operand
flag -long V|a flag of one letter
flag -v 1V|the name of a constant
flag -v V:float|NAME:TYPE
operand V|NAME:TYPE
operand V:listing|this type on a flag
always H|a group of flags
flag -a B|a letter and a name that are not yet taken
END
echo 'BEGIN { exit(0); }' > plain.d
run plain.d
expect_error 'a plain script is not a tool' 'run a plain script with -s'
run word -qn 'BEGIN { trace($$1); exit(0); }'
expect_output "a script's argument may still come first" word

cat > timed.d << 'END'
#pragma tool summary Count seconds
#pragma tool flag -d SECONDS:duration stop
#pragma tool operand COMMAND:command= run
tick-1s, END { n++; }
dtrace:::END /!$target/ { trace(n); }
END
run timed.d -d 2
expect_output 'a duration ends the run in place of its last tick' 2
run timed.d --duration 1
expect_output 'so does --duration' 1
run timed.d printf '[%s]' "it's" '-d "two"' ''
expect_output 'a command gets its words as they were' "[it's][-d \"two\"][]"

cat > typed.d << 'END'
#pragma tool summary Take D from the command line
#pragma tool flag -e TEXT:text a string
#pragma tool flag -b strsize:option a size
#pragma tool flag -w WRITES writes too
#pragma tool flag -l LIST:listing list
#pragma tool always -HP
#pragma tool operand CALL:string a call
#pragma tool operand FILTER:condition= a predicate
syscall::$1:entry /FILTER/ { @[TEXT] = count(); }
syscall::write:entry /WRITES/ { @["written"] = count(); }
dtrace:::END { printf("%d", IS_LIVE); printa(" %s %@d", @); }
END
run typed.d -HP --replay "$SAMPLE" -e execname read 'execname == "reader" && arg2 > 100' -b 5
expect_output 'a condition and a text are D, and an option is set' '0 read 200'
run typed.d --replay "$SAMPLE" --explain read
check 'the probes of a flag that is not given stay off' test "$status $(grep -c ':entry$' stdout)" = '0 1'
run typed.d --replay "$SAMPLE" -l
check 'a listing matches everything for a missing operand' grep -qE 'openat +entry$' stdout

# No kernel that the tests boot has the tracer, so its records are played as an ordinary event.
"$DTRACEFS" tools hwlat | sed 's/sdt:ftrace::/sdt:::/' > hwlat.d
cat > hwlat.txt << 'END'
 <...>-9 [001] d.... 5.000100: hwlat: duration=12 outer_duration=15 nmi_total_ts=0 nmi_count=0
 <...>-9 [000] d.... 6.000200: hwlat: duration=40 outer_duration=11 nmi_total_ts=7 nmi_count=1
 <...>-9 [001] d.... 7.000300: hwlat: duration=11 outer_duration=90 nmi_total_ts=0 nmi_count=0
END
run hwlat.d -m 20 --replay hwlat.txt
check 'hwlat has the pauses that are long enough' diff - <(grep '^ *[0-9]*\.' stdout | squeeze) \
	<<< $'6.000200 0 40 11 1 7\n7.000300 1 11 90 0 0'

run errinfo -n seeker -x oformat=json --replay "$SAMPLE"
check "a tool's values have names in JSON" diff - <(jq -c '.fields // empty' stdout | uniq -c | squeeze) \
	<<< '25 {"execname":"seeker","probefunc":"openat","errno":2,"description":"No such file or directory"}'
run topsyscall --top -n reader --replay "$SAMPLE"
check 'an interval tool takes --top' grep -qE '^read .* 210\b' stdout

run tools syscount
expect_exactly "a tool's source is printed" < "$TESTS/../toolkit/syscount.d"
cp stdout copy.d
run ./copy.d -ct 2 --replay "$SAMPLE"
expect_output 'a copy runs with its flags, on a recording' 'Tracing... Ctrl-C to end.
	SYSCALL COUNT
	write 100
	read 212'
run --replay "$SAMPLE" -qn 'syscall::exit_group:entry /execname == "reader"/ { trace(pid); }'
run syscount -p "$(squeeze < stdout)" --replay "$SAMPLE"
expect_output '-p picks a process of a recording, under both its names' \
	$'Tracing... Ctrl-C to end.\nCOMM COUNT\nsample 3\nreader 211'
run syscount --replay "$SAMPLE" ls
expect_error 'a command cannot' 'not of a command'
run timed.d --record timed.dat true
run timed.d --replay timed.dat true
expect_output 'unless it was recorded' ''
run syscount -p 1 --replay timed.dat
expect_error 'and then -p must be that process' 'the recording is of process [0-9]+, not 1$'
run errinfo -cn seeker --replay "$SAMPLE"
check 'errinfo describes errors' grep -qE '^ +seeker +openat +2 +25 No such file or directory$' stdout
run -qn 'BEGIN { printf("%s|%s|%s|%s", errno_string[EPERM], errno_string[999], signal_string[9], signal_string[40]); exit(0); }'
expect_output 'errors and signals have names' 'Operation not permitted|Error 999|SIGKILL|40'

check 'the reference is up to date (make tool-pages)' \
	diff -u "$TESTS/../docs/tools-reference.md" <("$TESTS/../mk/tool-pages" "$DTRACEFS")
"$TESTS/../mk/tool-man-pages" "$DTRACEFS" man
check 'a man page has the summary and the flags' test "$(grep -cE \
	-e '^dtracefs-iosnoop \\- show each disk I/O' -e '^\.B \\-d DEVICE$' \
	man/dtracefs-iosnoop.8)" = 2
run tools
check 'and each tool has one' test "$(find man -name '*.8' | wc -l)" = "$(wc -l < stdout)"
while read -r tool _; do
	check "$tool has a live test" grep -qE "^\s*(shows|run) $tool " "$TESTS"/{live,long}/t18*.sh
	check 'and its help fits one screen' fits_one_screen <("$DTRACEFS" "$tool" --help)
done < <(cat stdout)
cat > named.txt <<'END'
 systemd-journal-7 (    7) [001] ..... 10.000101: sys_openat -> 0xfffffffffffffffe
          worker-8 (    7) [001] ..... 10.000102: sys_openat -> 0xfffffffffffffffe
          worker-9 (    9) [001] ..... 10.000103: sys_openat -> 0xfffffffffffffffe
END
run errinfo -c --replay named.txt -n systemd-journald
check '-n takes all threads of a process, by as much of its name as is kept' \
	diff - <(awk '$2 == "openat" { print $1, $4 }' stdout; cat stderr) <<< $'systemd-journal 1\nworker 1'
sed -i 's/(.*)//' named.txt
run errinfo -c --replay named.txt -n worker
expect_message 'and says so where a capture has only threads' 'does not say which process'
for name in execname 'curpsinfo->pr_fname'; do
	run --replay named.txt -qn "syscall:::return /$name == \"systemd-journald\"/ { }"
	expect_message "a name that is too long for $name gets a warning" 'never "systemd-journald": use "systemd-journal"$'
	check 'only one' test "$(grep -c never stderr)" = 1
done

done_testing
