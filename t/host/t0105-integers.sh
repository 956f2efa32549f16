#!/usr/bin/env bash
# Random integer expressions have the value, and once promoted the size, that C gives them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

SEED=${SEED:-1}
EXPRESSIONS=1500

# Writes the files `variables` (type|name|value) and `expressions`, the same on every awk.
awk -v state="$SEED" -v count=$EXPRESSIONS '
function random(n) { state = state * 48271 % 2147483647; return state % n }
function pick(list,  items) { return items[1 + random(split(list, items, ","))] }
function leaf() { return random(5) ? "v" random(24) : pick("1,2,7u,31,3L,255,0x80000000,5ULL") }
function expression(depth,  kind, left, middle) {
	if (!depth)
		return leaf()
	kind = random(12)
	left = expression(depth - 1)
	if (kind == 0)
		return "(" pick(types) ")(" left ")"
	if (kind == 1)
		return pick("-,~,!,+") "(" left ")"
	middle = expression(random(depth))
	if (kind == 2)
		return "(" left " ? " middle " : " expression(random(depth)) ")"
	if (kind == 3)
		return "((" left ") " pick("<<,>>") " (15 & (" middle ")))"
	left = left " " pick("+,-,*,/,%,&,|,^,<,<=,>,>=,==,!=,&&,||,+,-,*") " " middle
	return random(2) ? left : "(" left ")"
}
BEGIN {
	types = "signed char,unsigned char,short,unsigned short,int,unsigned,long,unsigned long"
	split(types, type, ",")
	for (i = 0; i < 24; i++)
		print type[i % 8 + 1] "|v" i "|" pick("0,1,-1,3,-7,100,-128,255,32767,-40000," \
			"2147483647,-2147483648,4294967295,81985529216486895") > "variables"
	for (i = 0; i < count; i++)
		print expression(1 + random(4)) > "expressions"
}'

# C prints each expression whose behaviour it defines, and traps on the others.
{
	cat <<-'END'
		#include <setjmp.h>
		#include <signal.h>
		#include <stdio.h>
		static sigjmp_buf next;
		static void undefined(int number) { siglongjmp(next, number); }
		#define SHOW(e) if (!sigsetjmp(next, 1)) printf("%lld %zu\t%s\n", (long long)(e), sizeof(+(e)), #e);
	END
	awk -F'|' '{ print "volatile " $1 " " $2 " = " $3 ";" }' variables
	echo 'int main(void) { signal(SIGILL, undefined); signal(SIGTRAP, undefined);'
	sed 's/.*/SHOW(&)/' expressions
	echo '}'
} > reference.c
check 'the reference compiles' cc -w -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero \
	-fsanitize-undefined-trap-on-error reference.c -o reference
./reference > defined
check 'most expressions are defined' test "$(wc -l < defined)" -gt $((EXPRESSIONS / 2))

# compare NAME FORMAT: the format declares one variable, from its type, name and value.
compare() {
	{
		awk -F'|' -v format="$2" '{ printf format "\n", $1, $2, $2, $3 }' variables
		echo 'int64_t result;'
		cut -f2 defined |
			sed 's/.*/BEGIN { result = &; printf("%d %d\\n", result, sizeof(+(&))); }/'
		echo 'BEGIN { exit(0); }'
	} > script.d
	run -qs script.d
	cut -f2 defined | paste <(grep . stdout) - > computed
	check "$1" diff defined computed
}

compare 'folded by the compiler' 'inline %s %s = /* %s */ %s;'
compare 'computed by the VM' '%s %s; BEGIN { %s = %s; }'

NARROW='uint8_t a; char c; short s; uint16_t u; BEGIN { a = 200; c = -1; s = 300; u = 1; }'
run -qn "$NARROW"' BEGIN { x = a + a;
	printf("%d %d %d %d %d %d", a + a, x, a * c, s * s, u - s, sizeof(a & u)); exit(0); }'
expect_output 'operands narrower than int are promoted, as in C' '400 400 -200 90000 -299 4'

done_testing
