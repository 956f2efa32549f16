/* seek32 - a 32-bit program that calls lseek and getppid 5 times each. */
enum {
	CALL_EXIT = 1,
	CALL_LSEEK = 19,
	CALL_GETPPID = 64
};

static void call(int number, int first, int second, int third)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory");
}

void _start(void)
{
	for (int i = 0; i < 5; i++) {
		call(CALL_LSEEK, 777, i, 1);
		call(CALL_GETPPID, 0, 0, 0);
	}
	call(CALL_EXIT, 0, 0, 0);
}
