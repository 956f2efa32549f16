/*
 * tasks.c - threads and processes that do known things.
 *
 * A "mark" is a failing lseek(777, value, 0), which nothing else on the system makes.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	MARK_FD = 777,
	THREADS = 4,
	SMALL_STACK = 65536
};

static void mark(long value)
{
	syscall(SYS_lseek, MARK_FD, value, 0);
}

static void marks(long count)
{
	for (long i = 1; i <= count; i++)
		mark(i);
}

static void run_threads(long count, void *(*run)(void *), void *argument)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	for (long i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], &attributes, run, argument) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *mark_in_thread(void *count)
{
	marks(*(long *)count);
	return NULL;
}

static void threads(long count)
{
	run_threads(THREADS, mark_in_thread, &count);
}

/* Each sched_setaffinity begins on one CPU and returns on the other. */
static void migrate(long count)
{
	move_to_cpu(0);
	for (long i = 1; i <= count; i++) {
		mark(i);
		move_to_cpu(i % 2);
	}
}

static void renames(long unused)
{
	static const char *const names[] = { "one", "a b:c", "[x]{y}", "two\nlines" };

	for (long i = unused; i < 4; i++) {
		prctl(PR_SET_NAME, names[i]);
		marks(i + 1);
	}
}

static void rename_often(long count)
{
	while (count--)
		prctl(PR_SET_NAME, count % 2 ? "odd" : "even");
	mark(0);
}

static void wait_for(pid_t child)
{
	REQUIRE(child > 0 && waitpid(child, NULL, 0) == child);
}

/* Each child lives for one exec and one mark. */
static void spawn(long count)
{
	for (long i = 1; i <= count; i++) {
		char number[24];

		snprintf(number, sizeof(number), "%ld", i);

		pid_t child = fork();

		if (!child)
			_exit(execl("/proc/self/exe", "brief", "mark", number, "two words", NULL));
		wait_for(child);
	}
}

/* Marks 1 as root, 2 as user 1234 of group 99, and 3 in that user's child. */
static void credentials(long unused)
{
	mark(unused + 1);
	REQUIRE(setresgid(99, 98, 0) == 0 && setresuid(1234, 1235, 0) == 0);
	mark(2);

	pid_t child = fork();

	if (!child) {
		mark(3);
		_exit(0);
	}
	wait_for(child);
}

static void *exec_mark(void *unused)
{
	mark(1);
	execl("/proc/self/exe", "replaced", "mark", "2", NULL);
	return unused;
}

static void exec_in_thread(long unused)
{
	run_threads(1, exec_mark, &unused);
}

static void *sleep_together(void *barrier)
{
	pthread_barrier_wait(barrier);
	nanosleep(&(struct timespec){ .tv_sec = 1 }, NULL);
	return NULL;
}

static void sleepers(long count)
{
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, count);
	run_threads(count, sleep_together, &barrier);
}

/* Marks 1, sleeps `count` times for 20 ms, marks 2, uses 200 ms of CPU, and marks 3. */
static void sleep_then_spin(long count)
{
	struct timespec start, now;

	mark(1);
	while (count--)
		usleep(20000);
	mark(2);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
		 200000000);
	mark(3);
}

static void on_signal(int signal)
{
	(void)signal;
}

/* One thread, one failed exec, a handled and an ignored signal; a child exits and one is killed. */
static void life_cycle(long unused)
{
	long one = 1;

	run_threads(1, mark_in_thread, &one);
	execl("/no/such/program", "none", NULL);
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, SIG_IGN);
	kill(getpid(), SIGUSR1);
	kill(getpid(), SIGUSR2);
	spawn(1);

	pid_t child = fork();

	if (!child)
		kill(getpid(), SIGKILL + unused);
	wait_for(child);
}

static void *mark_when_named(void *named)
{
	pthread_barrier_wait(named);
	mark(1);
	prctl(PR_SET_NAME, "itself");
	mark(2);
	return NULL;
}

static void rename_other(long unused)
{
	pthread_barrier_t named;
	pthread_t other;

	pthread_barrier_init(&named, NULL, 2);
	REQUIRE(pthread_create(&other, NULL, mark_when_named, &named) == 0);
	REQUIRE(pthread_setname_np(other, "other") == 0);
	pthread_barrier_wait(&named);
	pthread_join(other, NULL);
	mark(3 + unused);
}

static void ignore_signal(int number)
{
	(void)number;
}

/* Handles a signal, and then makes an execveat that fails and one that does not. */
static void exec_at(long unused)
{
	char *arguments[] = { "true", NULL };

	signal(SIGUSR1, ignore_signal);
	raise(SIGUSR1);
	syscall(SYS_execveat, AT_FDCWD, "/no/such/program", arguments, NULL, unused);
	syscall(SYS_execveat, AT_FDCWD, "/bin/true", arguments, NULL, unused);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "mark", mark },
		{ "marks", marks },
		{ "threads", threads },
		{ "migrate", migrate },
		{ "renames", renames },
		{ "rename-often", rename_often },
		{ "rename-other", rename_other },
		{ "spawn", spawn },
		{ "credentials", credentials },
		{ "exec-in-thread", exec_in_thread },
		{ "exec-at", exec_at },
		{ "sleepers", sleepers },
		{ "sleep-then-spin", sleep_then_spin },
		{ "life-cycle", life_cycle },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
