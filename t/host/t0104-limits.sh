#!/usr/bin/env bash
# Input past a stated limit is refused, and input within it runs.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# repeat COUNT FORMAT: in the format, the first %d counts from 1 and any others are one less.
repeat() {
	awk -v count="$1" -v format="$2" \
		'BEGIN { for (i = 1; i <= count; i++) printf format, i, i - 1, i - 1 }'
}

# refused NAME PATTERN < SCRIPT
refused() {
	cat > script.d
	run -s script.d
	expect_error "$1" "$2"
}

refused 'brackets' 'limit is 500' <<< "BEGIN { x = $(repeat 100000 '(')1; }"
refused 'prefix operators' 'limit is 500' <<< "BEGIN { x = $(repeat 100000 '!')1; }"
refused 'a long sum' 'limit is 500' <<< "BEGIN { x = 1$(repeat 100000 '+pid'); }"
refused 'subscripts' 'limit is 500' <<< "BEGIN { x$(repeat 100000 '[0]'); }"
refused 'blocks' 'limit is 500' <<< "BEGIN $(repeat 100000 '{')"
refused 'a chain of else if' 'limit is 500' <<< "BEGIN { $(repeat 100000 'if (1) 1; else ')1; }"
refused 'pointers' 'limit is 500' <<< "int $(repeat 100000 '*')p;"
refused 'dimensions' 'D_LIMIT' <<< "int a$(repeat 100000 '[1]');"
refused 'structs in structs' 'limit is 500' <<< "$(repeat 100000 'struct { ')"
refused 'a chain of typedefs' 'limit is 500' \
	<<< "$(repeat 5000 'typedef struct s%d { struct s%d *p[1]; } *t%d;' |
		sed 's/^/struct s0 { int n; };/')"
refused 'a chain of inlines' 'limit is 1000' \
	<<< "inline int n0 = pid; $(repeat 5000 'inline int n%d = n%d + 1;')"
refused 'inlines that double' 'limit is 1000000' \
	<<< "inline int n0 = pid; $(repeat 60 'inline int n%d = n%d + n%d;')"
refused 'keys that double' 'limit is 1000000' \
	<<< "inline int f[int n] = n ^ n; BEGIN { x = $(repeat 60 'f[')pid$(repeat 60 ']'); }"
refused 'a translator that uses itself' 'limit is 1000' \
	<<< 'struct s { int a; }; translator struct s < int n > { a = xlate<struct s>(n).a; };'
refused 'members' 'limit is 4096' <<< "struct s { $(repeat 5000 'int m%d;') };"
refused 'variables' 'limit is 64 MiB' <<< 'char a[1 << 30];'
refused 'keys' 'at most 8 keys' <<< "BEGIN { a[0$(repeat 8 ', %d')] = 1; }"
refused 'text' 'MiB|too' < <(repeat 600000 'BEGIN {}\n')

run -qn "BEGIN { x = 1; trace(0$(repeat 450 '+x')); trace($(repeat 200 '(')x$(repeat 200 ')'));
	$(repeat 5000 'x++;') trace(x); exit(0); }"
expect_output 'a large program within the limits runs' 45015001

run -qn "int a[int]; BEGIN { trace($(repeat 100 'a[')0$(repeat 100 ']++')); exit(0); }"
expect_output 'so do updates within updates' 50

run -qn "union u0 { char c; }; $(for i in {1..40}; do echo "union u$i { union u$((i - 1)) a, b; };"; done)
	union u40 v; BEGIN { print(v); exit(0); }"
check 'print() of unions that double is cut, and says so' grep -q '^ *\.\.\.$' stdout

done_testing
