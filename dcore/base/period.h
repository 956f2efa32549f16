/* period.h - lengths of time, in nanoseconds. */
#pragma once

#include <stdint.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

/* The N of tick-N, or the value of a rate option, such as "97" or "10ms"; 0 if it is malformed. */
uint64_t period_parse(const char *text);
