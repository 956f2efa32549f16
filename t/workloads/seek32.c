/* seek32 - a 32-bit program that calls lseek and getppid 5 times each. */
#include "t/workloads/call32.h"

void _start(void)
{
	for (int i = 0; i < 5; i++) {
		call(CALL_LSEEK, 777, i, 1);
		call(CALL_GETPPID, 0, 0, 0);
	}
	call(CALL_EXIT, 0, 0, 0);
}
