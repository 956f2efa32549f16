/* reuse MODE N - threads that are given the id of one that has just exited. Each makes two marks.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	MARK = 777,
	GRACE_MICROSECONDS = 200 * 1000
};

static pid_t wanted_id;

__attribute__((noinline, weak)) void mark(void);
__attribute__((noinline, weak)) void mark(void)
{
	lseek(MARK, 0, SEEK_SET);
}

/* The second comes once the kernel has freed the last thread with this id. */
static void *work(void *unused)
{
	(void)unused;
	if (gettid() != wanted_id)
		return NULL;
	mark();
	usleep(GRACE_MICROSECONDS);
	mark();
	return &wanted_id;
}

static void work_with_wanted_id(void)
{
	int last_id = (int)MUST(open("/proc/sys/kernel/ns_last_pid", O_WRONLY));
	char text[sizeof("-2147483648")];
	int length = snprintf(text, sizeof(text), "%d", wanted_id - 1);

	for (void *has_worked = NULL; !has_worked;) {
		pthread_t thread;

		MUST(pwrite(last_id, text, length, 0));
		REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
		pthread_join(thread, &has_worked);
	}
	close(last_id);
}

static void *wait_for_go(void *unused)
{
	wanted_id = gettid();
	puts("waiting");
	fflush(stdout);
	while (access("go", F_OK) < 0)
		usleep(GRACE_MICROSECONDS);
	return unused;
}

/* N threads in turn take the id of one that first waits for the file "go". */
static void reuse_own(long count)
{
	pthread_t first;

	REQUIRE(pthread_create(&first, NULL, wait_for_go, NULL) == 0);
	pthread_join(first, NULL);
	while (count--)
		work_with_wanted_id();
}

/* Kills process N, and takes its id. */
static void reuse_other(long pid)
{
	wanted_id = (pid_t)pid;
	MUST(kill(wanted_id, SIGKILL));
	work_with_wanted_id();
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "own", reuse_own },
					     { "other", reuse_other },
					     { 0 } };

	return run_mode(modes, argc, argv);
}
