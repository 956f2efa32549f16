/* period.h - lengths of time, in nanoseconds. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

/* For printf(): a time in seconds, with all nine places. */
#define SECONDS_FORMAT "%" PRIu64 ".%09" PRIu64
#define SECONDS_ARGS(time) ((time) / SECOND), ((time) % SECOND)

/* Reads seconds, as in "520.000110", exactly. */
bool seconds_parse(const char *text, uint64_t *nanoseconds);
/* The N of tick-N, or the value of a rate option, such as "97" or "10ms"; 0 if it is malformed. */
uint64_t period_parse(const char *text);
