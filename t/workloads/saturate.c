/*
 * saturate MODE MILLISECONDS [TRACER] - keeps every CPU busy with two threads, for t/bench/live.
 *
 *   call   each piece of work is a getppid
 *   open   each is an open of /dev/null, and a close
 *   steal  each is a microsecond in which a thread that calls getppid was not interrupted. That
 * does not depend on the machine's speed, so it shows a small cost that the others cannot.
 *
 * It prints the pieces done, and the nanoseconds of all CPUs that they took. Those include the CPU
 * time that the process TRACER spends afterwards, until it has caught up.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	THREADS_ON_A_CPU = 2,
	MICROSECOND = 1000,
	MILLISECOND = 1000 * MICROSECOND,
	SECOND = 1000 * MILLISECOND,
	SHORTEST_INTERRUPTION = 8 * MICROSECOND,
	CATCH_UP_STEP = 150 * MILLISECOND, /* longer than a tracer sleeps with work to do */
	MOST_STEPS = 60,
	IDLE_SHARE = 10
};

struct worker {
	pthread_t thread;
	int cpu;
	int64_t done;
};

static int64_t (*work)(void);
static pthread_barrier_t start_line;
static atomic_bool is_over;
static pid_t tracer;

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	MUST(clock_gettime(clock, &now));
	return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static void sleep_for(int64_t time)
{
	MUST(nanosleep(&(struct timespec){ time / SECOND, time % SECOND }, NULL));
}

static int64_t make_calls(void)
{
	int64_t calls = 0;

	for (; !is_over; calls++)
		getppid();
	return calls;
}

static int64_t make_opens(void)
{
	char path[] = "/dev/null";
	int64_t opens = 0;

	for (; !is_over; opens++)
		close(MUST(open(path, O_RDONLY)));
	return opens;
}

static int64_t count_own_time(void)
{
	int64_t own = 0;

	for (int64_t then = read_clock(CLOCK_MONOTONIC), now; !is_over; then = now) {
		getppid();
		now = read_clock(CLOCK_MONOTONIC);
		if (now - then < SHORTEST_INTERRUPTION)
			own += now - then;
	}
	return own / MICROSECOND;
}

static void *run_worker(void *context)
{
	struct worker *worker = context;

	move_to_cpu(worker->cpu);
	pthread_barrier_wait(&start_line);
	worker->done = work();
	return NULL;
}

static int64_t await_tracer(void)
{
	clockid_t clock;

	if (!tracer)
		return 0;
	REQUIRE(clock_getcpuclockid(tracer, &clock) == 0);

	int64_t first = read_clock(clock), last = first;

	for (int step = 0; step < MOST_STEPS; step++) {
		int64_t before = last;

		sleep_for(CATCH_UP_STEP);
		last = read_clock(clock);
		if (last - before < CATCH_UP_STEP / IDLE_SHARE)
			break;
	}
	return last - first;
}

static void saturate(int64_t (*chosen)(void), long milliseconds)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN), count = THREADS_ON_A_CPU * cpus;
	struct worker *workers = calloc(count, sizeof(*workers));
	int64_t done = 0;

	REQUIRE(workers && pthread_barrier_init(&start_line, NULL, count + 1) == 0);
	work = chosen;
	for (int i = 0; i < count; i++) {
		workers[i].cpu = i % cpus;
		REQUIRE(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0);
	}
	sleep_for(20 * MILLISECOND); /* for each to reach the line */

	int64_t start = read_clock(CLOCK_MONOTONIC);

	pthread_barrier_wait(&start_line);
	sleep_for((int64_t)milliseconds * MILLISECOND);
	is_over = true;

	int64_t taken = cpus * (read_clock(CLOCK_MONOTONIC) - start);

	taken += await_tracer();
	for (int i = 0; i < count; i++) {
		REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
		done += workers[i].done;
	}
	printf("%lld %lld\n", (long long)done, (long long)taken);
	free(workers);
}

static void call(long milliseconds)
{
	saturate(make_calls, milliseconds);
}

static void open_files(long milliseconds)
{
	saturate(make_opens, milliseconds);
}

static void steal(long milliseconds)
{
	saturate(count_own_time, milliseconds);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "call", call }, { "open", open_files }, { "steal", steal }, { 0 }
	};

	tracer = argc > 3 ? (pid_t)strtol(argv[3], NULL, 10) : 0;
	return run_mode(modes, argc, argv);
}
