#!/usr/bin/env bash
# Inlines, translators and libraries.
# shellcheck disable=SC2016 # the $ in D is not the shell's
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

view='struct view { int twice; char name[4]; long absent; };
translator struct view < int n > { twice = n + n; name = lltostr(n); };'

gives 'an inline is evaluated at each use, and has its declared type' '
	int x; inline char low = x + 256;
	BEGIN { x = 1; a = low; x = 2; printf("%d %d", a, low); }' '1 2'
gives 'the key of an inline array is evaluated once' '
	inline int square[int n] = n * n;
	BEGIN { i = 3; printf("%d ", square[i++]); printf("%d", i); }' '9 4'
gives 'a parameter does not leak into another inline' '
	inline int n = 100; inline int outer = n; inline int f[int n] = n + outer;
	BEGIN { trace(f[1]); }' 101
gives "a translator's input is evaluated once" "$view"'
	BEGIN { i = 4; printf("%d ", xlate<struct view *>(i++)->twice); printf("%d", i); }' '8 5'
gives 'a whole translation can be kept' "$view"'
	BEGIN { this->v = *xlate<struct view *>(21);
	printf("%d %s %d", this->v.twice, this->v.name, this->v.absent); }' '42 21 0'
gives 'a translated bit-field holds what a stored one would' '
	struct bits { int a : 3; double absent; }; translator struct bits < int n > { a = n; };
	BEGIN { v = xlate<struct bits>(7); printf("%d %d", v.a, xlate<struct bits>(7).a); }' '-1 -1'
gives "a translated union's other members do not wipe it" '
	union u { int a, b; struct { long c; }; }; translator union u < int n > { a = n; };
	BEGIN { v = xlate<union u>(5); trace(v.a); }' 5
gives 'a translation reaches into anonymous members' '
	struct s { int t; union { int a; long b; }; struct { int c; }; };
	translator struct s < int n > { a = n; };
	BEGIN { v = xlate<struct s>(5); printf("%d\n", v.a); print(xlate<struct s>(6)); }' \
	$'5\n(struct s) {\n(union) {\n.a = (int)6,\n},\n}'
gives 'only the member that is read is evaluated' '
	struct two { int good, bad; }; translator struct two < int *p > { good = 1; bad = *p; };
	BEGIN { trace(xlate<struct two>((int *)0).good); }' 1
gives "the input's typedef picks the translator" "$view"'
	typedef int other_t; translator struct view < other_t n > { twice = -1; };
	BEGIN { printf("%d %d", xlate<struct view>(1).twice, xlate<struct view>((other_t)1).twice); }' \
	'2 -1'
gives 'the library has the usual constants' \
	'BEGIN { printf("%d %d %d %d", ENOENT, SIGKILL, O_CREAT, AF_INET6); }' '2 9 64 10'
gives 'curpsinfo is the current process' \
	'BEGIN { printf("%d %d", curpsinfo->pr_pid == $pid, curlwpsinfo->pr_lwpid == tid); }' '1 1'

mkdir libraries
echo 'inline int FIRST = SECOND + 1; inline int BROKEN = "text";' > libraries/a.d
echo 'inline int SECOND = 1;' > libraries/b.d
gives 'a library is resolved as it is used, in any order' 'BEGIN { trace(FIRST); }' 2 -L libraries
run -L libraries -n 'BEGIN { trace(BROKEN); }'
expect_error "an error in a library points at its use too" '1:15: note: used here'

refusals <<END
D_IDENT_UNDEF inline int x = x;
D_OP_INCOMPAT inline int x = "s";
D_XLATE_SOU translator int < int n > { };
D_XLATE_MEMB struct s { int a; }; translator struct s < int n > { b = n; };
D_XLATE_INCOMPAT struct s { int a; }; translator struct s < int n > { a = "s"; };
D_XLATE_REDECL ${view//$'\n'/} translator struct view < int m > { };
D_XLATE_NONE ${view//$'\n'/} BEGIN { trace(xlate<struct view>("s").twice); }
D_XLATE_NOCONV ${view//$'\n'/} BEGIN { trace(xlate<struct view>(1).absent); }
D_CG_DYN BEGIN { p = curpsinfo; }
D_CAST_INVAL BEGIN { trace((long)curpsinfo); }
D_ARGS_IDX BEGIN { trace(args[0]); }
END

done_testing
