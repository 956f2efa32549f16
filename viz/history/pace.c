#include "viz/history/pace.h"

#include <time.h>

uint64_t period_after(uint64_t period)
{
	uint64_t digits = period;

	while (digits % 10 == 0)
		digits /= 10;
	return period * (digits == 1 ? 5 : 2);
}

uint64_t pace_period(const struct pace *pace, uint64_t elapsed)
{
	uint64_t period = pace->period;

	while (pace->most_frames && !pace->slides && elapsed &&
	       (elapsed - 1) / period >= pace->most_frames)
		period = period_after(period);
	return period;
}

uint64_t pace_next(const struct pace *pace, uint64_t elapsed)
{
	uint64_t period = pace_period(pace, elapsed + 1), next;

	return __builtin_add_overflow(elapsed - elapsed % period, period, &next) ? UINT64_MAX
										 : next;
}

uint64_t pace_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}
