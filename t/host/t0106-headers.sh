#!/usr/bin/env bash
# Structs from C headers are laid out as the C compiler lays them out, or refused.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

# as_in_c NAME < SOURCE: the source is both C and D, and its body is between START and END.
as_in_c() {
	cat > both.c
	cc -w -include stdio.h -include stddef.h -D'START=int main(void)' -D'END=return 0;' both.c -o both
	run -qC -x without=btf -DSTART=BEGIN -D'END=exit(0);' -s both.c
	expect_output "$1" "$(./both)"
}

as_in_c 'system headers' <<'SOURCE'
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/sched.h>
START {
	printf("%d %d\n", sizeof(struct epoll_event), offsetof(struct epoll_event, data));
	printf("%d %d\n", sizeof(struct ethhdr), __alignof__(struct ethhdr));
	printf("%d %d %d\n", sizeof(struct stat), sizeof(struct iphdr), sizeof(struct clone_args));
	printf("%x %d\n", EPOLLET | EPOLLIN, EPOLLET > 0);
	END
}
SOURCE

as_in_c 'packed and aligned' <<'SOURCE'
struct after { char a; long b; } __attribute__((packed));
struct __attribute__((__packed__, unused)) before { char a; int b:30, c:30; short d; };
struct one { char a; int b __attribute__((packed)); short c; };
struct raised { char a; char __attribute__((aligned(sizeof(long)))) b; } __attribute__((aligned(32)));
struct mixed { char a; int b __attribute__((aligned(2))); int :0; char c; } __attribute__((packed));
typedef short wide_t __attribute__((aligned));
struct holder { char a; wide_t b; struct after c; };
extern int ignored(const char *, ...) __attribute__((format(printf, 1, 2), const));
#define SHOW(tag, member) \
	printf("%d %d %d\n", sizeof(struct tag), __alignof__(struct tag), offsetof(struct tag, member));
START {
	SHOW(after, b) SHOW(before, d) SHOW(one, c) SHOW(raised, b) SHOW(mixed, c) SHOW(holder, c)
	END
}
SOURCE

as_in_c 'packed bit-fields' <<'SOURCE'
struct { int a:3; } __attribute__((packed)) small;
struct { char a:4; unsigned short b:16; } __attribute__((packed)) across;
struct { char a:7; long b:63; unsigned long c:64; char d:2; } __attribute__((packed)) past;
START {
	small.a = -2; across.a = -1; across.b = 0x9abc;
	past.a = past.d = -1; past.b = -0x3123456789abcdef; past.c = 0xfedcba9876543210; past.c++;
	printf("%d %d %x\n", small.a, across.a, across.b);
	printf("%d %ld %lx %d\n", past.a, (long)past.b, past.c, past.d);
	END
}
SOURCE

gives 'a packed member keeps its value' \
	'struct { char a; long b; } __attribute__((packed)) v; BEGIN { v.b = -2; v.a = 1; printf("%d %d", v.a, v.b); }' '1 -2'

refusals <<'END'
D_UNSUPPORTED #pragma pack(1)
D_UNSUPPORTED typedef int word __attribute__((mode(DI)));
D_UNSUPPORTED enum { A } __attribute__((packed));
D_SYNTAX struct s { int a __attribute__((aligned(3))); };
D_SYNTAX int x __attribute__((unused(;
D_DECL_ENOFLOW enum { A = 0xffffffffu, B };
D_DECL_ENOFLOW enum { A = 0x7fffffff, B };
END

done_testing
