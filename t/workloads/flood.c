/*
 * flood.c - threads that make system calls as fast as they can, under the name "flood".
 *
 *   spin N   16 threads call getppid N times each
 *   pairs N  8 threads that move between two CPUs make N rounds of calls whose result follows from
 *            their argument: lseek to an offset that is used once, and opens of "file", which
 *            works, of "missing" (ENOENT) and of "file/" (ENOTDIR)
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	SPINNERS = 16,
	SEEKERS = 8,
	ROUNDS_ON_A_CPU = 50
};

struct worker {
	pthread_t thread;
	long index, rounds;
};

static void run_workers(int count, void *(*work)(void *), long rounds)
{
	struct worker workers[SPINNERS];

	MUST(prctl(PR_SET_NAME, "flood"));
	for (int i = 0; i < count; i++) {
		workers[i] = (struct worker){ .index = i, .rounds = rounds };
		REQUIRE(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
	}
	for (int i = 0; i < count; i++)
		REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
}

static void *spin_in_thread(void *context)
{
	const struct worker *worker = context;

	for (long i = 0; i < worker->rounds; i++)
		getppid();
	return NULL;
}

static void *pair_in_thread(void *context)
{
	const struct worker *worker = context;
	char file[] = "file", missing[] = "missing", folder[] = "file/";

	for (long i = 0; i < worker->rounds; i++) {
		off_t offset = 1 + i * SEEKERS + worker->index;
		int fd = MUST(open(file, O_RDONLY | O_CREAT, 0600));

		REQUIRE(lseek(fd, offset, SEEK_SET) == offset);
		REQUIRE(open(missing, O_RDONLY) < 0 && open(folder, O_RDONLY) < 0);
		close(fd);
		if (i % ROUNDS_ON_A_CPU == 0)
			move_to_cpu((int)(i / ROUNDS_ON_A_CPU + worker->index) % 2);
	}
	return NULL;
}

static void spin(long calls)
{
	run_workers(SPINNERS, spin_in_thread, calls);
}

static void pairs(long rounds)
{
	run_workers(SEEKERS, pair_in_thread, rounds);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "spin", spin }, { "pairs", pairs }, { 0 } };

	return run_mode(modes, argc, argv);
}
