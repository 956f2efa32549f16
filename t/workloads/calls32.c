/* calls32.c - a 32-bit program: seven getppid calls, and one open of "thirty-two" that fails. */
#include "t/workloads/call32.h"

void _start(void)
{
	char path[] = "thirty-two";

	for (int i = 0; i < 7; i++)
		call(CALL_GETPPID, 0, 0, 0);
	call(CALL_OPEN, (int)path, 0, 0);
	call(CALL_EXIT, 0, 0, 0);
}
