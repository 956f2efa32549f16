/*
 * pace.h - how a view cuts time into frames of equal length. With a period of 1 s, frame 0 is the
 * time after 0 s up to and including 1 s. These are not the frames of a stack.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/period.h"

struct pace {
	uint64_t period;      /* at first */
	uint64_t most_frames; /* 0 for a view that needs only totals */
	bool slides; /* whether old frames are forgotten; otherwise the period grows to fit them */
};

/* The next period in a row such as 1, 5, 10, 50. It is a multiple, so frames merge exactly. */
uint64_t period_after(uint64_t period);
uint64_t pace_period(const struct pace *pace, uint64_t elapsed);
/* When the frame that follows `elapsed` ends, or UINT64_MAX. */
uint64_t pace_next(const struct pace *pace, uint64_t elapsed);
/* The time that people wait by, as opposed to that of a trace. */
uint64_t pace_clock(void);
