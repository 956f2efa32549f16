/* bare_frames.c - calls getppid() from main(), outer() and inner(): 3 times, or as often as asked.
 */
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static int inner(int count)
{
	volatile char room[100] = { 0 };

	return getppid() + room[count % sizeof(room)];
}

__attribute__((noinline)) static int outer(int count)
{
	int sum = 0;

	while (count--)
		sum |= inner(count);
	return sum;
}

int main(int argc, char **argv)
{
	return !outer(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 3);
}
