/*
 * edges SEED [PROGRAM] - calls lseek with edge values, from threads that come, go and are renamed.
 *
 * It starts at the first byte of its input, prints a line when it is done, and exits at the end of
 * its input. Its children run PROGRAM. Its threads and children have ids above FIRST_WORKER_ID.
 *
 * It uses two CPUs, but one at a time. A table that has no room for each CPU's rows drops a hit if
 * an emulated CPU is paused while it makes a row that the other wants.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/seeded.h"
#include "t/workloads/workload.h"

enum {
	WAVES = 6,
	THREADS = 4,
	CALLS = 40,
	IDS_FOR_A_WAVE = 100
};

static void write_number(const char *path, int number)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || dprintf(fd, "%d", number) < 0)
		exit(1);
	close(fd);
}

/* A seek in a process's memory returns any offset that it is given, even a negative one. */
static void *work(void *seed)
{
	unsigned short state[3] = { (uintptr_t)seed, (uintptr_t)seed >> 16, 1 };
	long memory = open("/proc/self/mem", O_RDONLY);

	for (int i = 0; i < CALLS; i++) {
		if (!pick(state, 8))
			prctl(PR_SET_NAME, PICK(state, thread_names));
		if (!pick(state, 16) && gettid() == getpid())
			move_to_cpu(pick(state, 2));

		long fd = pick(state, 4) ? memory : edge_value(state);
		long whence = pick(state, 4) ? SEEK_SET : edge_value(state);

		syscall(SYS_lseek, fd, edge_value(state), whence);
		if (!pick(state, 4))
			syscall(SYS_getpriority, edge_value(state), edge_value(state));
	}
	close((int)memory);
	return NULL;
}

static void run_child(uintptr_t seed, char **program)
{
	if (fork() == 0) {
		write_number("/proc/self/oom_score_adj", 300);
		work((void *)seed);
		if (*program)
			execv(*program, program);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	uintptr_t seed = argc > 1 ? strtoul(argv[1], NULL, 10) * 1000 : 0;
	pthread_t threads[THREADS];

	/* Some kernels can move a thread between two tracers' records of one call, unless it is
	 * bound. */
	move_to_cpu(0);
	getchar();
	write_number("/proc/self/oom_score_adj", -500);
	for (int wave = 0; wave < WAVES; wave++) {
		move_to_cpu(wave % 2);
		/* Every other wave has the ids of the last. */
		write_number("/proc/sys/kernel/ns_last_pid",
			     FIRST_WORKER_ID + wave / 2 * IDS_FOR_A_WAVE);
		for (int i = 0; i < THREADS; i++)
			pthread_create(&threads[i], NULL, work, (void *)seed++);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
		run_child(seed++, argv + (argc > 1 ? 2 : 1));
	}
	puts("done");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
