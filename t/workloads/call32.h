/* call32.h - system calls from a 32-bit program with no C library. i386 and Arm number these alike.
 */
#pragma once

enum {
	CALL_EXIT = 1,
	CALL_FORK = 2,
	CALL_OPEN = 5,
	CALL_EXECVE = 11,
	CALL_LSEEK = 19,
	CALL_GETPPID = 64,
	CALL_WAIT4 = 114
};

/* A fourth argument is 0. */
static inline int call(int number, int first, int second, int third)
{
#ifdef __arm__
	register int r0 __asm__("r0") = first, r1 __asm__("r1") = second, r2 __asm__("r2") = third;
	register int r3 __asm__("r3") = 0, r7 __asm__("r7") = number;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r7) : "memory");
	return r0;
#else
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third), "S"(0)
			 : "memory");
	return number;
#endif
}
