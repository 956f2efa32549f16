/* priority.h - lets the tracer drain its buffers on a saturated machine. */
#pragma once

#include <sys/types.h>

/*
 * Gives this thread the best nice value, if it may, and unless the user has chosen another. Its
 * children do not inherit that. It is no real-time priority, so the workload still runs.
 */
void priority_raise(pid_t thread);
