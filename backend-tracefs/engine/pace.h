/*
 * pace.h - how long records may wait for a round.
 *
 * A round waits for a grace period and wakes two threads, however few its records are. On a busy
 * machine that costs far more than the records of a slow probe do.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"

/* Whether the program is a profile that only tallies, so that nobody could tell when it is run. */
bool is_silent_profile(const struct plan *plan);
