/* frames32 - a 32-bit program that calls getppid under inner(), middle() and _start(). */
#include "t/workloads/call32.h"

/* Asking for its address gives a function a frame pointer. */
#define FRAME __attribute__((noinline, used))
#define KEEP_FRAME() (seen = __builtin_frame_address(0))

void *volatile seen;

FRAME void inner(void)
{
	KEEP_FRAME();
	call(CALL_GETPPID, 0, 0, 0);
	KEEP_FRAME();
}

FRAME void middle(void)
{
	inner();
	KEEP_FRAME();
}

void _start(void)
{
	middle();
	call(CALL_EXIT, 0, 0, 0);
}
