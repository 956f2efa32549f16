// Functions that end in every kind of tail call. Says on standard error what their callers saw.
// It is built with -O2, with symbols and without.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <ucontext.h>
#include <unistd.h>

#define PROBED extern "C" __attribute__((noipa))

enum {
	THROWS = -1,
	JUMPS = -2,
	CATCHES = -3,
	YIELDS = -4
};

static jmp_buf escape;
static ucontext_t scheduler, coroutines[2];
static int running;
static volatile long sink;

PROBED long leaf(long x)
{
	return 3 * x;
}

// The system call lets a test see that the work is done before the return fires.
PROBED long work(long x)
{
	if (x == THROWS)
		throw x;
	if (x == JUMPS)
		longjmp(escape, 1);
	if (x == YIELDS) {
		swapcontext(&coroutines[running], &scheduler);
		return 500 + running;
	}
	try {
		if (x == CATCHES)
			sink = work(THROWS);
	} catch (long) {
		x = 7;
	}
	return 10 * x + (getppid() < 0);
}

long (*volatile to_work)(long) = work;

PROBED long t_direct(long x)
{
	return work(x);
}
PROBED long t_leaf(long x)
{
	return leaf(x + 1);
}
PROBED long t_either(long x)
{
	return x & 1 ? work(x + 1) : x;
}
PROBED long t_chain(long x)
{
	return t_direct(x + 1);
}
PROBED long t_plt(const char *text)
{
	return strtol(text, nullptr, 16);
}
PROBED long t_ifunc(const char *text)
{
	return strlen(text + 1);
}
PROBED long t_pointer(long x)
{
	return to_work(x);
}
PROBED long t_mixed(long x)
{
	return t_pointer(x + 1);
}
PROBED long t_member(long (*const *table)(long), long x)
{
	return table[1](x);
}
PROBED long t_odd(long x);
PROBED long t_even(long x)
{
	return x ? t_odd(x - 1) : 1;
}
PROBED long t_odd(long x)
{
	return x ? t_even(x - 1) : 0;
}
PROBED long t_saved(char *buffer)
{
	return t_plt(strcpy(buffer, "2a"));
}

PROBED long t_switch(long x, long y)
{
	switch (x) {
	case 0:
		return y + 1;
	case 1:
		return y * 5;
	case 2:
		return leaf(y);
	case 3:
		return y ^ 9;
	case 4:
		return y << 4;
	case 5:
		return y / 3;
	default:
		return 0;
	}
}

PROBED long t_goto(const char *steps)
{
	static const void *const labels[] = { &&done, &&add, &&twice };
	long total = 0;

	goto *labels[*steps++ - '0'];
add:
	total++;
	goto *labels[*steps++ - '0'];
twice:
	total *= 2;
	goto *labels[*steps++ - '0'];
done:
	return total;
}

PROBED __attribute__((cold)) long seldom(long x)
{
	return x + 1000;
}
PROBED long t_cold(long x)
{
	sink = leaf(x);
	return x == 3 ? seldom(x) + seldom(sink) : x;
}

PROBED int small_leaf(int x)
{
	return 3 * x;
}

// The C library calls these, from too many places to probe them all.
PROBED int t_compare(const void *a, const void *)
{
	return small_leaf(*static_cast<const long *>(a));
}
PROBED int lost_compare(const void *a, const void *b)
{
	static int (*volatile compare)(const void *, const void *) = t_compare;

	return compare(a, b);
}

#define SEE(function, ...) std::fprintf(stderr, "saw %s %ld\n", #function, function(__VA_ARGS__))

// One call site, at one depth, so that an abandoned call has the very frame of the next.
PROBED long call(long (*function)(long), long x)
{
	try {
		if (!setjmp(escape))
			function(x);
	} catch (long) {
	}
	return 0;
}

static void abandon_calls()
{
	for (auto function : { t_direct, t_pointer }) {
		for (long how = JUMPS; how <= THROWS; how++) {
			call(function, how);
			call(work, 1);
			call(function, how);
			call(function, 2);
			std::fprintf(stderr, "saw %s 20\n",
				     function == t_direct ? "t_direct" : "t_pointer");
		}
	}
}

static void coroutine()
{
	SEE(t_direct, YIELDS);
}

PROBED void prepare(int which)
{
	static char stacks[2][1 << 16];
	ucontext_t *context = &coroutines[which];

	getcontext(context);
	context->uc_stack = { stacks[which], 0, sizeof(stacks[which]) };
	context->uc_link = &scheduler;
	makecontext(context, coroutine, 0);
}

PROBED void resume(int which)
{
	swapcontext(&scheduler, &coroutines[running = which]);
}

static void interleave_calls()
{
	prepare(0);
	prepare(1);
	for (int turn = 0; turn < 4; turn++)
		resume(turn % 2);
}

int main()
{
	long (*const table[])(long) = { leaf, work };
	long pair[] = { 4, 4 };
	char buffer[8] = "";

	SEE(t_direct, 1);
	SEE(t_leaf, 1);
	sink = leaf(100);
	SEE(t_either, 1);
	SEE(t_either, 2);
	std::fputs("saw t_direct 30\n", stderr);
	SEE(t_chain, 2);
	SEE(t_plt, "ff");
	SEE(t_ifunc, "measure");
	SEE(t_pointer, 4);
	std::fputs("saw t_pointer 60\n", stderr);
	SEE(t_mixed, 5);
	SEE(t_member, table, 8);
	std::fputs("saw t_odd 0\nsaw t_even 0\nsaw t_odd 0\n", stderr);
	SEE(t_even, 3);
	std::fputs("saw t_plt 42\n", stderr);
	SEE(t_saved, buffer);
	SEE(t_switch, 1, 4);
	SEE(t_switch, 2, 4);
	SEE(t_goto, "11210");
	SEE(t_cold, 3);
	SEE(t_direct, CATCHES);
	SEE(t_pointer, CATCHES);
	abandon_calls();
	interleave_calls();
	qsort(pair, 2, sizeof(*pair), t_compare);
	qsort(pair, 2, sizeof(*pair), lost_compare);
	std::fputs("saw t_compare 12\nsaw t_compare 12\n", stderr);
}
