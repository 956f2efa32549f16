#!/usr/bin/env bash
# Arithmetic at run time, and each class of variable.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

run -qn 'BEGIN { a = (int64_t)1 << 63; b = -1; printf("%d %d", a / b, a % b); exit(0); }'
expect_output 'the one division that overflows wraps' '-9223372036854775808 0'

run -qn 'BEGIN { a = 2147483647; n = 65; printf("%d %d %d", a + 1, a << n, -a >> 31); exit(0); }'
expect_output 'int wraps, and a shift count is taken modulo 64' '-2147483648 -2 -1'

run -qn 'uint8_t u; int8_t s;
	BEGIN { u = 250; u += 10; s = 127; s++; printf("%d %d %d", u, s, s < u); exit(0); }'
expect_output 'an update narrows to its variable' '4 -128 1'

run -qn 'BEGIN { u = -1u; s = -1; printf("%d %d %d %d", u / 2, s / 2, u > 1, s > 1); exit(0); }'
expect_output 'the type chooses signed or unsigned operations' '2147483647 0 1 0'

run -qn 'BEGIN { n = 0; t = n && ++n; t = !n || ++n; x = 1; printf("%d %d", n, x + x++); exit(0); }'
expect_output '&& and || stop early, and operands go from left to right' '0 2'

run -qn 'BEGIN { x = 1; x += x++ + x; a[1] = 5; a[1] -= a[1]--; printf("%d %d", x, a[1]); exit(0); }'
expect_output 'an update reads its target before its right side' '4 0'

run -qn 'struct { int a : 3; unsigned b : 5; int c : 24; } s;
	BEGIN { s.c = -2; s.b = 33; v = s.a = 7; s.b += 2; printf("%d %d %d %d", v, s.a, s.b, s.c);
		exit(0); }'
expect_output 'bit-fields keep to their bits' '-1 -1 3 -2'

run -qn 'BEGIN { this->n = 5; this->s = "s"; } BEGIN { printf("%d%s ", this->n, this->s); exit(0); }
	END { printf("%d[%s]", this->n, this->s); }'
expect_output 'this-> lasts for one firing' '5s 0[]'

run -qn 'BEGIN { a["ab", "c"] = 1; a["a", "bc"] = 2; self->a[a["a", "bc"]] = 3;
	printf("%d %d %d %d", a["ab", "c"], a["a", "bc"], a["abc", ""], self->a[2]); exit(0); }'
expect_output 'keys do not run together' '1 2 0 3'

run -qn 'struct p { int x; char name[4]; string s; }; struct p a[int]; struct p b;
	BEGIN { a[1].x = 7; a[1].s = "text"; b = a[1]; a[1].x++;
		printf("%d %d %s %d", a[1].x, b.x, b.s, a[2].x); exit(0); }'
expect_output 'structs are copied, and an absent element reads as zeros' '8 7 text 0'

run -qn 'BEGIN { self->s = "kept"; printf("%s ", strjoin(self->s, (self->s = 0, "!")));
	printf("%d", self->s == NULL); exit(0); }'
expect_output 'a string outlives its deletion within an expression' 'kept! 1'

run -qn 'self string s; string a[int];
	BEGIN { e = ""; printf("%d %d %d [%s]", self->s == NULL, a[1] == "", e == NULL, a[1]); exit(0); }'
expect_output 'an unset string is NULL, equals "" and prints as nothing' '1 1 0 []'

run -x dynvarsize=40 -qn 'BEGIN { a[1] = 1; a[2] = 2; a[3] = 3; a[1] = 0; a[4] = 4;
	printf("%d %d %d %d", a[1], a[2], a[3], a[4]); exit(0); }'
expect_output 'assigning 0 makes room' '0 2 0 4'
expect_message 'a store past dynvarsize is counted' ': 1 dynamic variable drop$'

run -x dynvarsize=19 -n 'BEGIN { a[1] = 1; }'
expect_error 'an array with no room for one element is an error' 'no element of a fits in dynvarsize'

run -x dynvarsize=8 -qn 'BEGIN { self->a = 1; self->b = 2; self->c = 3; self->d = 4;
	printf("%d %d", self->b, self->c); exit(0); }'
expect_output 'self-> counts towards dynvarsize' '2 0'
expect_message 'each lost store is counted' ': 2 dynamic variable drops$'

run -qn 'struct s { int x; int y; }; struct s a[int];
	BEGIN { a[1].x = 5; a[1] = 0; a[1].y = 6; } BEGIN { exit(0); }
	END { printf("%d %d", a[1].x, a[1].y); }'
expect_output 'an element made again in the same firing starts from zeros' '0 6'

run -qn 'BEGIN /0/ { a[1] = func(0); } BEGIN { printf("%a", a[2]); exit(0); }'
expect_output 'an unset symbol is the address 0' 0x0

run -S -qn 'BEGIN /x = 3/ { @a["key"] = sum(x * 2); exit(0); }'
check '-S lists the bytecode' grep -qE 'AGGREGATE +@a\["key"\]' stdout stderr

done_testing
