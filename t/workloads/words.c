/* words.c - system calls whose arguments and results depend on the size of a word. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	struct iovec parts[] = { { "one", 3 }, { (char[]){ "three" }, 5 } };
	struct timespec now;
	char byte;

	if (writev(777, parts, 2) >= 0 || pread(777, &byte, 1, 0x500000007) >= 0)
		return 1;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return mmap((void *)0xa0000000, 7777, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		    -1, getuid()) == MAP_FAILED;
}
