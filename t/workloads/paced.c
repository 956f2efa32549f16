/*
 * paced CALLS [PER_SECOND] - calls getppid, flat out or at a steady rate, and says how it went.
 *
 * It prints its id, its calls a second, the nanoseconds of one call, and its CPU time for all in
 * nanoseconds. One call's time is that of the median burst, so that a pause does not count.
 */
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	BURST = 250,
	SECOND = 1000 * 1000 * 1000
};

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static int compare_times(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	long bursts = argc > 1 ? strtol(argv[1], NULL, 10) / BURST : 0;
	long rate = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	REQUIRE(bursts > 0);

	int64_t *times = calloc(bursts, sizeof(*times));
	int64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
	int64_t start = read_clock(CLOCK_MONOTONIC), now = start;

	REQUIRE(times);
	for (long burst = 0; burst < bursts; burst++) {
		while (rate && now < start + (int64_t)burst * BURST * SECOND / rate)
			now = read_clock(CLOCK_MONOTONIC);
		for (int i = 0; i < BURST; i++)
			syscall(SYS_getppid);
		times[burst] = read_clock(CLOCK_MONOTONIC) - now;
		now += times[burst];
	}
	cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
	qsort(times, bursts, sizeof(*times), compare_times);

	int64_t median = times[bursts / 2];

	printf("%d %.0f %.0f %lld\n", getpid(),
	       (double)bursts * BURST * SECOND / (double)(now - start), (double)median / BURST,
	       (long long)cpu_time);
	free(times);
	return 0;
}
