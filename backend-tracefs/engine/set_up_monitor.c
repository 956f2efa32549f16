#include "backend-tracefs/engine/set_up_monitor.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/stream/live_source.h"
#include "dcore/base/thread.h"

enum {
	MILLISECOND = 1000 * 1000,
	SECOND = 1000 * MILLISECOND,
	PERIOD = 50 * MILLISECOND,
	USUAL_WIDTH = 80
};

struct set_up_monitor {
	struct set_up_stage stage;
	pthread_t thread;
	sem_t is_over;
	atomic_size_t steps_taken;
	int shown; /* the line's length */
};

static bool has_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

/* The main thread may fork at any time, so this one takes no lock, not even a stream's. */
static void show(struct set_up_monitor *monitor, uint64_t seconds)
{
	const struct set_up_stage *stage = &monitor->stage;
	struct winsize size = { 0 };
	char steps[USUAL_WIDTH] = "", line[2 * USUAL_WIDTH];

	if (stage->step_count)
		snprintf(steps, sizeof(steps), ", step %zu of %zu",
			 MIN(monitor->steps_taken + 1, stage->step_count), stage->step_count);
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);

	int length =
		snprintf(line, sizeof(line), "\r%s: %s%s (%llu s)", program_invocation_short_name,
			 stage->title, steps, (unsigned long long)seconds);

	/* A line that wrapped could not be wiped. */
	length = MIN(length, MIN(size.ws_col ?: USUAL_WIDTH, USUAL_WIDTH));
	if (write(STDERR_FILENO, line, length) > 0)
		monitor->shown = length - 1;
}

static void wipe(struct set_up_monitor *monitor)
{
	char line[2 * USUAL_WIDTH];
	int length = snprintf(line, sizeof(line), "\r%*s\r", monitor->shown, "");

	if (monitor->shown && write(STDERR_FILENO, line, length) > 0)
		monitor->shown = 0;
}

static bool wait_for_end(struct set_up_monitor *monitor)
{
	uint64_t due = live_clock() + PERIOD;

	return sem_clockwait(&monitor->is_over, CLOCK_MONOTONIC,
			     &(struct timespec){ (time_t)(due / SECOND), (long)(due % SECOND) }) ==
	       0;
}

static void attend(void *context)
{
	struct set_up_monitor *monitor = context;
	uint64_t start = live_clock(), shown_seconds = 0;

	while (!wait_for_end(monitor)) {
		uint64_t seconds = (live_clock() - start) / SECOND;

		if (monitor->stage.abandon && *monitor->stage.interrupted) {
			wipe(monitor);
			monitor->stage.abandon(monitor->stage.context);
		}
		if (seconds > shown_seconds && has_terminal())
			show(monitor, shown_seconds = seconds);
	}
	wipe(monitor);
}

struct set_up_monitor *set_up_monitor_start(struct set_up_stage stage)
{
	if (!stage.abandon && !has_terminal())
		return NULL;

	struct set_up_monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->stage = stage;
	sem_init(&monitor->is_over, false, 0);
	if (thread_start(&monitor->thread, attend, monitor) > 0)
		return monitor;
	free(monitor);
	return NULL;
}

void set_up_monitor_count_step(struct set_up_monitor *monitor)
{
	if (monitor)
		monitor->steps_taken++;
}

void set_up_monitor_stop(struct set_up_monitor *monitor)
{
	if (!monitor)
		return;
	sem_post(&monitor->is_over);
	pthread_join(monitor->thread, NULL);
	free(monitor);
}
