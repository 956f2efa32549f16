#!/usr/bin/env bash
# Tokens, macro arguments, pragmas, and scripts as people save them.
# shellcheck disable=SC2016 # the $ in D is not the shell's
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

gives 'integer constants take the first type that holds them' \
	'BEGIN { printf("%d %d %d %d %d %d", 0x1f, 017, sizeof(2147483647), sizeof(2147483648),
	sizeof(0x80000000), sizeof(1LL)); }' '31 15 4 8 4 8'
gives 'escapes mean what they do in C' \
	"BEGIN { printf(\"%d %d %d %s\", '\\'', '\\?', 'ab', \"\\x41\\101\" \"\\\"\"); }" '39 63 24930 AA"'
gives 'a slash in a predicate divides, unless a brace follows' \
	'BEGIN /8 / 2 == 4 / 1/ /* why */ { trace(1) } // the end
' 1
gives 'a name in brackets is a cast only if it is a type' \
	'typedef char small; BEGIN { n = 300; printf("%d %d", (n) - 1, (small) - 129); }' '299 127'
gives 'a declaration may begin like a probe description' \
	'int*p; pid_t*q; size_t
	n; BEGIN { trace(sizeof(*p) + sizeof(q) + sizeof(n)); }' 20
gives 'a member may be named like a keyword' \
	'struct s { int n; } v; BEGIN { self->string = 2; v.n = self->string; trace(v.n); }' 2
gives 'if and else nest, and else takes the nearest if' \
	'BEGIN { x = 2; if (x) if (x == 1) trace("a"); else { trace("b"); } else trace("c"); }' b
gives 'a provider block is accepted' \
	'provider app { probe start(); probe done(int code, char *why) : (char *why); }; BEGIN { trace(1); }' 1

gives 'macro arguments are numbers, names or strings' \
	'BEGIN { printf("%d %s %s %s %d", $1 + 1, $$1, $2, $3, $target); }' \
	'-4 -5 BEGIN /a/b 0' -- -5 probename /a/b
gives 'an argument cannot inject D' 'BEGIN { trace($1); }' 'x); exit(3' 'x); exit(3'
gives 'quotes around an argument make it a string' 'BEGIN { printf("%s %d %s", $1, $2 == "7", $$1); }' 'a b 1 "a b"' '"a b"' '"7"'
gives 'macro arguments expand in a description' 'dtrace:::BE$1 { trace(1); }' 1 GIN
gives 'defaultargs gives 0 and the empty string' \
	'BEGIN { printf("%d[%s]", $1, $$2); }' '0[]' -x defaultargs
run -n 'BEGIN { exit(0); }' extra
expect_error 'an unused argument is refused' "D_MACRO_UNUSED.*'extra'"
gives 'argref allows it' 'BEGIN { trace(1); }' 1 -x argref extra

cat > clean.d <<'END'
#!/usr/sbin/dtrace -s
#pragma ident "1.0"
#pragma D option quiet /* no headings */
#pragma D attributes Stable/Stable/Common n
#pragma D depends_on provider dtrace
#pragma of another compiler
/* naïve */
BEGIN
{
	printf("é \
%d\n", sizeof(string));
	exit(0);
}
#pragma D option strsize=40
END
sed 's/$/\r/' clean.d > crlf.d
printf '\xef\xbb\xbf%s' "$(cat crlf.d)" > bom.d
tr '\n' '\r' < clean.d > cr.d
for script in clean.d crlf.d cr.d bom.d; do
	run -s $script
	expect_output "$script runs" 'é 40'
done

run -n $'BEGIN { trace(\xe2\x80\x9cx\xe2\x80\x9d); }'
expect_error 'a curly quote is named' '1:15: .*curly double quote \(U\+201C\)'
run -n $'BEGIN\xc2\xa0{ exit(0); }'
expect_error 'a no-break space is named' 'no-break space \(U\+00A0\)'
printf 'B\0E\0' > wide.d
run -s wide.d
expect_error 'UTF-16 is named' UTF-16

printf '# 40 "tool.d"\nBEGIN {\n\ttrace(nope); }\n' > marked.d
run -s marked.d
check 'an error has its file, line, column and a caret' diff - stderr <<'END'
dtracefs: tool.d:41:8: [D_IDENT_UNDEF] nope has not been declared or assigned
     trace(nope); }
           ^
END
run -n 'int a[0]; BEGIN { ) }'
expect_error 'the first error is the one reported' D_DECL_ARRSUB

printf '#include <sys/stat.h>\n#include <linux/types.h>\nBEGIN { trace(S_IFDIR); exit(0); }' > c.d
run -qCs c.d
expect_output 'C headers are accepted' 16384
gives 'a C function is skipped' 'static inline int f(int x) { if (x) { return 1; } }
	BEGIN { trace(1); }' 1

while read -r meant program; do
	run -n "$program"
	expect_error "suggests $meant" "did you mean $meant"
done <<'END'
execname BEGIN { trace(execnme); }
self->start BEGIN { self->start = 1; trace(self->strat); }
quantize BEGIN { @ = qauntize(1); }
pr_psargs BEGIN { trace(curpsinfo->pr_psarg); }
uint64_t uint64t x; BEGIN { }
@calls BEGIN { @calls = count(); printa(@cals); }
dtrace:::BEGIN dtrace:::BEGN { }
.target BEGIN { trace($traget); }
END

refusals <<'END'
D_SYNTAX BEGIN { trace(1.5); }
D_SYNTAX BEGIN { trace(12ab); }
D_SYNTAX BEGIN { while (1) { } }
D_SYNTAX BEGIN { int x; }
D_SYNTAX BEGIN { trace(1) trace(2) }
D_SYNTAX BEGIN { /* open
D_INT_DIGIT BEGIN { trace(09); }
D_INT_OFLOW BEGIN { trace(18446744073709551616); }
D_CHR_NULL BEGIN { trace(''); }
D_CHR_OFLOW BEGIN { trace('123456789'); }
D_STR_NL BEGIN { trace("open); }
D_MACRO_UNDEF BEGIN { trace($1); }
D_EMPTY /* nothing */
D_PDESC_INVAL a:b:c:d:e { }
D_PDESC_ZERO dtrace:::NOPE { }
D_PDESC_ZERO profile:::tick-1us { }
D_PRAGCTL_INVAL #define X 1
D_PRAGERR #pragma D error stop
D_PRAGMA_INVAL #pragma D optoin quiet
D_PRAGMA_MALFORM #pragma D option strsize = 8
D_PRAGMA_OPTSET #pragma D option nope
D_PRAGMA_DEPEND #pragma D depends_on library io.d
END

for line in '#pragma_D option quiet' '#pragma D_option quiet' '#pragma D option_quiet' '#pragma D option quiet_'; do
	run -en "${line/_/$'\xc2\xa0'}"$'\nBEGIN'
	expect_error "a no-break space is named in $line" 'no-break space'
done
gives "other tools' pragmas may hold any text" $'#pragma mark \xe2\x80\x94 caf\xc3\xa9\nBEGIN { trace(1); }' 1
gives 'blanks may follow a backslash that ends a line' $'BEGIN\\ \t\n/1/ \\  \n{ trace(1); }' 1
run -n 'begin { }'
expect_error 'a name in the wrong case gets a suggestion' 'did you mean :::BEGIN'

done_testing
