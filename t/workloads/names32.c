/* names32.c - a 32-bit program, which makes ten calls whose handlers have other names than they. */
#include "t/workloads/call32.h"

void _start(void)
{
	/* getuid fcntl uname _llseek _newselect ugetrlimit stat64 getuid32 futex clock_gettime64 */
	static const int numbers[] = { 24, 55, 122, 140, 142, 191, 195, 199, 240, 403 };

	for (unsigned i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		call(numbers[i], -1, 0, 0);
	call(CALL_EXIT, 0, 0, 0);
}
