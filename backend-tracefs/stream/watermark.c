#include "backend-tracefs/stream/watermark.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/thread.h"

enum {
	MILLISECOND = 1000 * 1000,
	SECOND = 1000 * MILLISECOND,
	FIXED_LAG = 50 * MILLISECOND,
	LONGEST_WAIT = 5 * MILLISECOND
};

struct watermark {
	pthread_t thread;
	int32_t tid;
	sem_t question, answer;
	bool is_closing;
};

static void wait_for_writers(void)
{
	/* A record is written with preemption off, so a grace period outlasts all under way. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) < 0)
		for (struct timespec lag = { .tv_nsec = FIXED_LAG }; nanosleep(&lag, &lag) < 0;)
			continue;
}

static void serve(void *context)
{
	struct watermark *watermark = context;

	/* A table of descriptors that threads share takes a grace period each time that it grows.
	 */
	close_range(0, ~0U, CLOSE_RANGE_UNSHARE);
	for (;;) {
		TEMP_FAILURE_RETRY(sem_wait(&watermark->question));
		if (watermark->is_closing)
			return;
		wait_for_writers();
		sem_post(&watermark->answer);
	}
}

struct watermark *watermark_create(struct diag *diag)
{
	struct watermark *watermark = xcalloc(1, sizeof(*watermark));

	sem_init(&watermark->question, false, 0);
	sem_init(&watermark->answer, false, 0);
	watermark->tid = thread_start(&watermark->thread, serve, watermark);
	if (watermark->tid > 0)
		return watermark;
	diag_errno(diag, "cannot start a thread");
	free(watermark);
	return NULL;
}

void watermark_free(struct watermark *watermark)
{
	if (!watermark)
		return;
	watermark->is_closing = true;
	sem_post(&watermark->question);
	pthread_join(watermark->thread, NULL);
	free(watermark);
}

int32_t watermark_thread_id(const struct watermark *watermark)
{
	return watermark->tid;
}

uint64_t watermark_ask(struct watermark *watermark)
{
	uint64_t now = live_clock();

	sem_post(&watermark->question);
	return now;
}

bool watermark_wait(struct watermark *watermark)
{
	uint64_t due = live_clock() + LONGEST_WAIT;

	return sem_clockwait(&watermark->answer, CLOCK_MONOTONIC,
			     &(struct timespec){ (time_t)(due / SECOND), (long)(due % SECOND) }) ==
	       0;
}
