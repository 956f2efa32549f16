/* exec32.c - a 32-bit program that forks, waits for its child, and becomes /bin/true. */
#include "t/workloads/call32.h"

void _start(void)
{
	char path[] = "/bin/true";
	char *words[] = { path, 0 };

	if (!call(CALL_FORK, 0, 0, 0))
		call(CALL_EXIT, 0, 0, 0);
	call(CALL_WAIT4, -1, 0, 0);
	call(CALL_EXECVE, (int)path, (int)words, 0);
	call(CALL_EXIT, 1, 0, 0);
}
