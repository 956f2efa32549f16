/* seeks.c - calls lseek on descriptor 777, a known number of times. */
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	THREADS = 4
};

/* With the offsets from 0 to count - 1. */
static void *seek(void *count)
{
	for (long offset = 0; offset < (long)count; offset++)
		syscall(SYS_lseek, 777L, offset, 0L);
	return NULL;
}

/* N calls on each of two CPUs. */
static void cpus(long count)
{
	pid_t child = MUST(fork());

	move_to_cpu(!child);
	seek((void *)count);
	if (child)
		wait(NULL);
}

/* N calls in each of four threads, one getppid, and N calls in a child. */
static void threads(long count)
{
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&ids[i], NULL, seek, (void *)count) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
	getppid();
	if (MUST(fork()))
		wait(NULL);
	else
		seek((void *)count);
}

static void sleeps(long count)
{
	while (count--)
		usleep(20000);
}

static void alone(long count)
{
	seek((void *)count);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "cpus", cpus },
		{ "threads", threads },
		{ "sleeps", sleeps },
		{ "alone", alone },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
