#!/usr/bin/env bash
# Types, declarations, and the rules of each operator.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

gives 'structs are laid out as in C' '
	struct s { char c; long l; short h; };
	struct bits { char c; int a : 20, b : 20; int : 0; char d; };
	union u { char c[9]; int i; };
	BEGIN { printf("%d %d %d %d %d", sizeof(struct s), offsetof(struct s, h),
		sizeof(struct bits), offsetof(struct bits, d), sizeof(union u)); }' '24 16 12 8 12'
gives 'bit-fields wrap, keep their sign, and spare their neighbours' '
	struct { int a : 3; unsigned b : 5; int c : 4; } v;
	BEGIN { v.c = -1; v.a = 5; v.b = 33; v.b++; printf("%d %d %d %d", v.a, v.b, v.c, v.b - 3); }' \
	'-3 2 -1 -1'
gives 'anonymous members are reached directly' '
	struct { int tag; union { int i; struct { char lo, hi; }; }; } v;
	BEGIN { v.i = 0x0201; printf("%d %d", v.lo, v.hi); }' '1 2'
gives 'enumerators count on, and see earlier ones' \
	'enum { A, B = A + 5, C }; int v[C]; BEGIN { printf("%d %d", C, sizeof(v)); }' '6 24'
gives 'declarators read inside out' '
	int *a[3], (*b)[3], c[2][3], (*f)(int, ...);
	BEGIN { printf("%d %d %d %d", sizeof(a), sizeof(*b), sizeof(c[1]), sizeof(f)); }' '24 12 12 8'
gives 'a struct may be named before it is defined' '
	typedef struct node node_t; struct node { node_t *next; int n; };
	BEGIN { p = (node_t *)alloca(sizeof(node_t)); p->next = p; p->n = 7; trace(p->next->next->n); }' 7
gives 'pointer arithmetic counts elements' '
	long v[4]; BEGIN { p = v; p += 3; *--p = 9; printf("%d %d %d", p - v, v[2], *(1 + &v[1])); }' '2 9 9'
gives 'an address needs no read' \
	'struct s { long a, b[4]; }; BEGIN { printf("%d", (long)&((struct s *)16)->b[2]); }' 40
gives 'a script may redeclare what the library has' '
	typedef long pid_t; inline int EPERM = EPERM + 10; struct psinfo { char c; };
	BEGIN { printf("%d %d %d %d", sizeof(pid_t), sizeof(pid), EPERM, sizeof(struct psinfo)); }' \
	'8 4 11 1'
gives 'a clause sees a later declaration' 'BEGIN { x = 257; trace(x + 0); } char x;' 1

gives 'an int product is not cut short on its way to 64 bits' '
	int64_t wide; BEGIN { n = 5; wide = n * 1000000000;
	printf("%d %d %d", wide, 5000000000 == 5 * 1000000000, n * 1000000000 / 1000); }' \
	'5000000000 1 5000000'
gives 'nor as a condition' \
	'BEGIN { n = 65536; printf("%d %d %d", !(n * n), n * n ? 1 : 0, n * n && n); }' '0 1 1'
gives 'a cast or an int variable does cut it' \
	'BEGIN { n = 65536; m = n * n; printf("%d %d", m, (long)(n * n)); }' '0 0'
gives '^^ is a logical exclusive or' 'BEGIN { x = 2; printf("%d %d", x ^^ 1, x ^^ 0); }' '0 1'
gives 'a zero inline may guard a division by itself' \
	'inline int N = 0; BEGIN { x = 4; trace(N ? x / N : x); }' 4

gives 'a variable takes the type of its first value' \
	'BEGIN { a = (char)1; b = "s"; c++; d += 1; printf("%d %d %d %d",
	sizeof(a), sizeof(b), sizeof(c), sizeof(d)); }' '1 256 8 8'
gives 'a predicate may read what its body declares' \
	'BEGIN /!self->seen/ { self->seen = 1; trace("once"); }' once
gives 'implied integer keys keep all 64 bits' \
	'BEGIN { a[0] = 1; a[1LL << 32] = 2; trace(a[0]); }' 1
gives 'a string variable takes 0 and NULL' '
	BEGIN { self->s = "x"; self->s = 0; t["k"] = "y"; t["k"] = NULL;
	printf("%d %d", self->s == NULL, t["k"] != 0); }' '1 0'
gives 'so does a variable of any other type' '
	self double d; BEGIN { self->f = func(0); self->f = 0; self->d = 0; trace(1); }' 1
gives 'char arrays, char pointers and strings mix' '
	char short_text[4];
	BEGIN { short_text = "ab"; p = (char *)"cd"; s = short_text; s = "a longer one";
	printf("%d %d %s %c %s", short_text == "ab", p == "cd", strjoin(short_text, p), p[1], s); }' \
	'1 1 abcd d a longer one'

addresses='uint8_t a[4], b[4]; BEGIN { a[0] = b[0] = 10; a[3] = 1; b[3] = 2; }'
gives 'a zero does not end a key of unsigned bytes' "$addresses"'
	BEGIN { @[a] = count(); @[b] = count(); @[b] = count(); printa("%@d ", @);
	seen[a] = 1; trace(seen[b]); }' '1 2 0'
gives 'nor an arm of ?:' "$addresses BEGIN { trace(inet_ntoa(arg0 ? a : b)); }" 10.0.0.2
gives 'nor what trace() and print() show' "$addresses BEGIN { a[0] = 0; trace(a); print(a); }" '
	0 1 2 3 4 5 6 7 8 9 a b c d e f 0123456789abcdef
	0: 00 00 00 01 ....
	(uint8_t [4]) [
	(uint8_t)0,
	(uint8_t)0,
	(uint8_t)0,
	(uint8_t)1,
	]'
gives 'nor a key in another format' "$addresses BEGIN { @[a] = count(); }" '0a000001 1' \
	-x oformat=folded
gives 'unsigned bytes may still be text' '
	unsigned char t[8]; BEGIN { t = "ab"; trace(t); printf(" %s %d", t, t == "ab"); @[t] = count(); }' \
	$'ab ab 1\nab 1'
gives 'and a literal that fits finds their key' '
	unsigned char t[2]; BEGIN { t = "ab"; seen[t] = 1; printf("%d %d", seen["ab"], seen["a"]); }' '1 0'

refusals <<'END'
D_OP_INCOMPAT uint8_t a[4], b[4]; BEGIN { trace(a == b); }
D_OP_INCOMPAT uint8_t a[4], b[16]; BEGIN { b = a; }
D_OP_INCOMPAT uint8_t a[4]; BEGIN { a = copyin(arg0, 4); }
D_PROTO_ARG uint8_t a[4], b[16]; BEGIN { @[a] = count(); @[b] = count(); }
D_PROTO_ARG uint8_t a[4]; BEGIN { @[a] = count(); @[execname] = count(); }
D_PROTO_ARG uint8_t a[4]; BEGIN { seen[a] = 1; trace(seen["longer"]); }
D_DECL_IDRED int x; char x;
D_DECL_IDRED int pid;
D_DECL_TYPERED struct s { int a; }; struct s { int b; };
D_DECL_INCOMPLETE struct s { struct s inner; };
D_DECL_ARRNULL int a[];
D_DECL_ARRBIG long a[1 << 29];
D_DECL_BFSIZE struct s { char a : 9; };
D_DECL_ENOFLOW enum { A = 2147483647, B };
D_DECL_LOCASSC this int a[string];
D_DECL_COMBO struct a { int n; } struct b { int n; };
D_DECL_CLASS self this int x;
D_DECL_VOIDOBJ void v;
D_DECL_SIGNINT unsigned float f;
D_IDENT_UNDEF enum { A = B, B };
D_IDENT_UNDEF END { trace(x); } BEGIN { x = 1; }
D_IDENT_BADREF BEGIN { a[1] = 1; trace(a); }
D_VAR_UNDEF BEGIN { trace(this->x); }
D_ARR_BOUNDS int a[2]; BEGIN { a[2] = 1; }
D_ARR_LOCAL BEGIN { this->a[1] = 1; }
D_PROTO_ARG BEGIN { a["k"] = 1; a[2] = 1; }
D_PROTO_LEN BEGIN { a[1] = 1; a[1, 2] = 1; }
D_OP_INCOMPAT BEGIN { x = 1; x = "s"; }
D_OP_INCOMPAT BEGIN { trace(execname == 1); }
D_OP_INCOMPAT BEGIN { trace(arg0 ? 1 : "s"); }
D_OP_INT BEGIN { trace("s" | 1); }
D_OP_SCALAR BEGIN { trace(!"s"); }
D_OP_WRITE BEGIN { EPERM = 2; }
D_OP_WRITE BEGIN { arg0++; }
D_OP_LVAL BEGIN { x = 1; (int)x = 2; }
D_OP_PTR struct { int n; } v; BEGIN { v->n = 1; }
D_OP_SOU BEGIN { trace(pid.n); }
D_OP_ARRFUN int a[2], b[2]; BEGIN { a = b; }
D_OP_INCOMPLETE BEGIN { trace(((struct never_defined *)0)->n); }
D_DIV_ZERO BEGIN { trace(arg0 % (1 - 1)); }
D_CAST_INVAL struct s { int n; }; BEGIN { trace((struct s)1); }
D_ADDROF_VAR BEGIN { x = 1; trace(&x); }
D_DEREF_VOID BEGIN { trace(*alloca(1)); }
D_SIZEOF_TYPE BEGIN { trace(sizeof(void)); }
D_PRED_SCALAR BEGIN /execname/ { }
END

run -qn 'BEGIN /!busy["a"]/ { trace(busy["a"]); } BEGIN { busy["a"]++; trace(busy["a"]); exit(0); }'
expect_output 'an array of counters can be read before its first increment' 01

gives 'enumname() has the first name of a value, or else its number' '
	enum state { LOST = -2, NEW = 0, FRESH = 0, PAID, SHIPPED = 3, LAST = 0x7fffffff };
	BEGIN { n = -3; }
	BEGIN /n < 5/ { printf("%s ", enumname((enum state)n++)); repeat(); }
	BEGIN { printf("%s %s", enumname(LAST), enumname((enum state)9)); }' '-3 LOST -1 NEW PAID 2 SHIPPED 4 LAST 9'
gives "an enum's bit-field has a sign only if an enumerator has" '
	enum state { NEW, PAID, PACKED, SHIPPED }; enum way { BACK = -1, STILL, ON };
	struct order { enum state state : 2; enum way way : 2; } order;
	BEGIN { order.state = SHIPPED; order.way = BACK; printf("%d %s %s", order.state, enumname(order.state), enumname(order.way)); }' \
	'3 SHIPPED BACK'
run -n 'BEGIN { trace(enumname(arg0)); }'
expect_error 'enumname() needs an enum' 'a value of an enum whose names are known, not long'
run -n 'BEGIN { trace(enumname((enum unheard_of)1)); }' -x without=btf
expect_error 'and its names' 'whose names are known'

names=$(sed -n 's/^inline int \([A-Z_]*\) .*/\1/p' "$TESTS/../dcore/library/mman.d")
gives "the constants of mmap() are the C library's" "BEGIN { $(xargs printf 'trace(%s);' <<< "$names") }" \
	"$(printf '#include <sys/mman.h>\nvalues:\n%s\n' "$names" | cpp -P -D_GNU_SOURCE | sed '1,/^values:/d' | xargs printf %d)"

done_testing
