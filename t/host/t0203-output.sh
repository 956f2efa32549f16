#!/usr/bin/env bash
# Formats, and the default text of what a clause records.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# formats EXPECTED ARGUMENTS
formats() {
	run -qn "BEGIN { printf($2); exit(0); }"
	expect_exactly "printf($2)" <<< "$1"
}

formats '-1 4294967295 -1 ff ffffffff' '"%d %d %i %x %x", -1, -1u, -1u, (char)-1, -1'
formats '-9223372036854775808 18446744073709551615 ffffffffffffffff [  -12][0  ][1234]' \
	'"%d %u %x [%5d][%-3x][%2u]", 1l << 63, -1l, -1l, -12, 0, 1234'
formats '[  +7][7   ][0007][0x1f][017][1F]' '"[%+4d][%-4d][%04ld][%#x][%#o][%X]", 7, 7, 7, 31, 15, 31'
formats '[   ab][ab   ][abc]' '"[%*.*s][%*s][%.0s]", 5, 2, "abc", -5, "ab", "abc"'
formats '[              10] 100%' '"[%?p] 100%%", (void *)16'
formats 'a \n \0 tab\t\"\033' '"%c %C %C %S", 97, 10, 0, "tab\t\"\033"'
formats '2001 Sep  9 01:46:40' '"%Y", 1000000000000000000'
formats 'Sun, 09 Sep 2001 01:46:40 UTC' '"%T", 1000000000000000000'

run -qn 'int w[4]; BEGIN { w[0] = 0x61; w[1] = 0x20ac; printf("%wc %ws", 0xe9, w); exit(0); }'
expect_output 'wide characters are printed as UTF-8' 'é a€'

# refuses TAG STATEMENTS
refuses() {
	run -qn "BEGIN { $2; exit(0); }"
	expect_error "$2 is $1" "\[$1\]"
}

refuses D_PRINTF_FMT_EMPTY 'printf("")'
refuses D_PRINTF_ARG_PROTO 'printf("%d %d", 1)'
refuses D_PRINTF_ARG_EXTRA 'printf("%d", 1, 2)'
refuses D_PRINTF_ARG_TYPE 'printf("%s", 1)'
refuses D_PRINTF_DYN_PROTO 'printf("%*d")'
refuses D_PRINTF_DYN_TYPE 'printf("%.*d", "x", 1)'
refuses D_PRINTF_AGG_CONV 'printf("%@d", 1)'
refuses D_PRINTF_ARG_TYPE '@[1] = count(); printa("%s", @)'
refuses D_PRINTF_ARG_TYPE '@ = count(); printa("%@s", @)'
refuses D_PRINTF_ARG_PROTO '@ = count(); printa("%d", @)'
refuses D_PRINTA_AGGKEY '@a = count(); @b[1] = count(); printa(@a, @b)'
refuses D_PRINTA_AGGPROTO '@a["x"] = count(); @b[1] = count(); printa(@a, @b)'
refuses D_SYNTAX 'printf("100%")'
refuses D_SYNTAX 'printf("%n", 1)'
refuses D_SYNTAX 'printf("%99999999999d", 1)'

run -n 'BEGIN { } BEGIN { x = 1; } BEGIN { trace((short)-2); trace("s"); exit(0); }'
sed -i -E 's/^[ 0-9]{3}( +1 )/CPU\1/' stdout
printf 'CPU %6s %32s\n' ID FUNCTION:NAME > expected
printf 'CPU %6s %32s %s\n' 1 :BEGIN '' 1 :BEGIN "$(printf ' %5d  %-33s' -2 s)" >> expected
echo >> expected
expect_exactly 'only a clause that is empty or records gets a line' < expected

run -qn 'BEGIN { printf("a"); tracemem(alloca(8), 8, 0); printf("b"); exit(0); }'
expect_output 'tracemem of no bytes has no heading' ab
run -qn 'BEGIN { p = (char *)alloca(32); p[0] = 65; p[16] = 1; tracemem(p, 32, 17); exit(0); }'
expect_exactly 'tracemem' << 'EOF'

             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef
         0: 41 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  A...............
        10: 01                                               .

EOF

types='enum e { RED, BLUE }; struct s { int zero; enum e colour; int bits : 4; short a[2]; } v;'
run -qn "$types BEGIN { v.colour = BLUE; v.bits = -3; v.a[1] = 9; print(v);
	p = (struct s *)alloca(sizeof(v)); *p = v; setopt(\"printsize\", \"8\"); print(p); exit(0); }"
sed -i 's/^0x[0-9a-f]*/ADDRESS/' stdout
expect_output 'print names members, stops at printsize, and omits zeros behind a pointer' '
	(struct s) {
	.zero = (int)0,
	.colour = (enum e)BLUE,
	.bits = (int)-3,
	.a = (short [2]) [
	(short)0,
	(short)9,
	],
	}
	ADDRESS = *
	(struct s) {
	.colour = (enum e)BLUE,
	...
	}'

run -x printsize=4 -qn 'struct s { struct { int a; } in; int b; } v; BEGIN { print(v); exit(0); }'
expect_output 'the cut is marked before the braces close' \
	$'(struct s) {\n.in = (struct) {\n.a = (int)0,\n...\n},\n}'

run -qn 'BEGIN { setopt("strsize", "9"); printf("goes on"); exit(0); }'
expect_output 'a failed setopt does not end its record' 'goes on'
expect_message 'a failed setopt is reported' 'strsize cannot change .* in action #1'

run -qn '#pragma D option ldpath=/tmp
	BEGIN { exit(0); }'
expect_error 'a script cannot set a path option' 'only on the command line'

run -wqn 'BEGIN { printf("a"); freopen("f%d", 1); printf("lost"); ftruncate(); printf("b");
	freopen(""); printf("c"); exit(0); }'
expect_output 'freopen("") goes back' ac
check 'freopen and ftruncate act in order' test "$(cat f1)" = b

status=0
"$DTRACEFS" -qn 'BEGIN { trace(1); exit(0); }' > /dev/full 2> stderr || status=$?
expect_error 'lost output is an error' 'No space left on device'

run -qn 'struct view { int given, missing, also; }; translator struct view < int n > { given = n; also = 0; };
	BEGIN { print(xlate<struct view *>(7)); exit(0); }'
expect_output 'print() does not make up a member that a translator leaves out' \
	$'(struct view) {\n.given = (int)7,\n.also = (int)0,\n}'

# The names in this machine's files, if it has them.
host=$(awk '$1 == "127.0.0.1" { print $2; exit }' /etc/hosts)
port=$(awk '$2 == "22/tcp" { print $1; exit }' /etc/services)
run -qn 'BEGIN { @["127.0.0.1", 22] = count(); printa("%I %P\n", @);
	printf("[%-12I] [%6P] %H", "192.0.2.201", (short)64999, "text"); exit(0); }'
expect_exactly '%I and %P name a host and a port, or print them as they are' << END
${host:-127.0.0.1} ${port:-22}
[192.0.2.201 ] [ 64999] text
END

run -qn 'char a[4]; struct { char b[3]; } s; int i[1];
	BEGIN { a[0] = 65; a[2] = 66; s.b[0] = 67; s.b[1] = 68; i[0] = 69; trace(s); trace(a); trace(i); exit(0); }'
expect_output 'trace() shows bytes as text only if that hides none' 'CD
0 1 2 3 4 5 6 7 8 9 a b c d e f 0123456789abcdef
0: 41 00 42 00 A.B.
0 1 2 3 4 5 6 7 8 9 a b c d e f 0123456789abcdef
0: 45 00 00 00 E...'

done_testing
