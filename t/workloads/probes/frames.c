/* frames.c - a program and, with LIBRARY defined, its library: outer, inner and in_library. */
#include <unistd.h>

#define APART __attribute__((noinline))

int enter_library(void);

#ifdef LIBRARY
static APART int in_library(void)
{
	return getppid() < 0;
}

int enter_library(void)
{
	return in_library();
}
#else
static APART int inner(void)
{
	return enter_library();
}

static APART int outer(void)
{
	return inner();
}

int main(void)
{
	return outer();
}
#endif
