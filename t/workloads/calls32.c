/* calls32.c - a 32-bit program: seven getppid calls, and one open of "thirty-two" that fails. */

enum {
	CALL_EXIT = 1,
	CALL_OPEN = 5,
	CALL_GETPPID = 64
};

static void call(int number, const void *first)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(0) : "memory");
}

void _start(void)
{
	char path[] = "thirty-two";

	for (int i = 0; i < 7; i++)
		call(CALL_GETPPID, 0);
	call(CALL_OPEN, path);
	call(CALL_EXIT, 0);
}
