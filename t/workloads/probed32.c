/* probed32.c - functions and static probes with known arguments, in a 32-bit program. */
#include <sys/sdt.h>

#include "t/workloads/call32.h"

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa, optimize("O2")))
#endif

static volatile int sum;
static char answer[8];

PROBED int six(int a, int b, int c, int d, int e, const char *f)
{
	return a + b + c + d + e + *f;
}

PROBED int inner(int x)
{
	call(CALL_GETPPID, 0, 0, 0);
	return six(x, 0, 0, 0, 0, "") + 1;
}

/* It leaves by a tail call, to a function that has a frame. */
PROBED int outer(int x)
{
	return inner(x + 1);
}

PROBED void fill(char *buffer)
{
	buffer[0] = 'o';
	buffer[1] = 'k';
}

PROBED static int hidden(int x)
{
	return x * sum + (unsigned char)sum + 0x12345;
}

PROBED void announce(int count, const char *item)
{
	DTRACE_PROBE3(shop, order, count, item, -5);
}

#ifdef __arm__
/* At a multiple of 4, where the kernel would take it for ARM code. */
__attribute__((target("thumb"), aligned(4)))
#endif
PROBED int
compact(int x)
{
	DTRACE_PROBE1(shop, compact, x);
	return x + 1;
}

void _start(void)
{
	/* A probe cannot read a page that the program has not touched. */
	sum = *(const volatile unsigned char *)"";
	sum = six(1, -2, 3, 4, 5, "text");
	sum += outer(10);
	fill(answer);
	sum += hidden(2);
	announce(3, "tea");
	sum += compact(1);
	call(CALL_LSEEK, 777, sum, 0);
	call(CALL_EXIT, 0, 0, 0);
}
