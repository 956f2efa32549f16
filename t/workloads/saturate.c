/*
 * saturate MODE MILLISECONDS [TRACER] - keeps every CPU busy with two threads, for t/bench/live.
 *
 *   call   each piece of work is a getppid
 *   open   each is an open of /dev/null, and a close
 *   steal  each is a microsecond in which a thread that calls getppid was not interrupted
 *
 * It prints the pieces done, and the nanoseconds of all CPUs that they took. Those include the CPU
 * time that the process TRACER spends afterwards, until it has caught up.
 *
 * `steal` is for a cost that is far smaller than the wander of a virtual machine's speed. It leaves
 * out long interruptions, which are the host's or the other thread's. Some might be the tracer's,
 * so all of the tracer's CPU time is added.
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
	LONGEST_INTERRUPTION = 500 * MICROSECOND,
	CATCH_UP_STEP = 150 * MILLISECOND, /* longer than a tracer sleeps with work to do */
	MOST_STEPS = 60,
	IDLE_SHARE = 10
};

struct tally {
	int64_t pieces;
	int64_t time; /* 0 if the work does not time itself */
};

struct worker {
	pthread_t thread;
	int cpu;
	struct tally tally;
};

static void (*work)(struct tally *tally);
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

static void make_calls(struct tally *tally)
{
	for (; !is_over; tally->pieces++)
		getppid();
}

static void make_opens(struct tally *tally)
{
	char path[] = "/dev/null";

	for (; !is_over; tally->pieces++)
		close(MUST(open(path, O_RDONLY)));
}

static void count_own_time(struct tally *tally)
{
	int64_t own = 0;

	for (int64_t then = read_clock(CLOCK_MONOTONIC), now; !is_over; then = now) {
		getppid();
		now = read_clock(CLOCK_MONOTONIC);
		if (now - then < SHORTEST_INTERRUPTION)
			own += now - then;
		if (now - then < LONGEST_INTERRUPTION)
			tally->time += now - then;
	}
	tally->pieces = own / MICROSECOND;
}

static void *run_worker(void *context)
{
	struct worker *worker = context;
	struct tally tally = { 0 }; /* here, so that no two CPUs write to one cache line */

	move_to_cpu(worker->cpu);
	pthread_barrier_wait(&start_line);
	work(&tally);
	worker->tally = tally;
	return NULL;
}

static int64_t tracer_time(void)
{
	clockid_t clock;

	if (!tracer)
		return 0;
	REQUIRE(clock_getcpuclockid(tracer, &clock) == 0);
	return read_clock(clock);
}

static void await_tracer(void)
{
	for (int step = 0; tracer && step < MOST_STEPS; step++) {
		int64_t before = tracer_time();

		sleep_for(CATCH_UP_STEP);
		if (tracer_time() - before < CATCH_UP_STEP / IDLE_SHARE)
			break;
	}
}

static void saturate(void (*chosen)(struct tally *), long milliseconds)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN), count = THREADS_ON_A_CPU * cpus;
	struct worker *workers = calloc(count, sizeof(*workers));
	struct tally all = { 0 };

	REQUIRE(workers && pthread_barrier_init(&start_line, NULL, count + 1) == 0);
	work = chosen;
	for (int i = 0; i < count; i++) {
		workers[i].cpu = i % cpus;
		REQUIRE(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0);
	}
	sleep_for(20 * MILLISECOND); /* for each to reach the line */

	int64_t tracer_at_start = tracer_time(), start = read_clock(CLOCK_MONOTONIC);

	pthread_barrier_wait(&start_line);
	sleep_for((int64_t)milliseconds * MILLISECOND);
	is_over = true;

	int64_t elapsed = read_clock(CLOCK_MONOTONIC) - start, tracer_at_end = tracer_time();

	await_tracer();
	for (int i = 0; i < count; i++) {
		REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
		all.pieces += workers[i].tally.pieces;
		all.time += workers[i].tally.time;
	}
	if (all.time)
		all.time += tracer_time() - tracer_at_start;
	else
		all.time = cpus * elapsed + tracer_time() - tracer_at_end;
	printf("%lld %lld\n", (long long)all.pieces, (long long)all.time);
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
