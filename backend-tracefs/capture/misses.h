/* misses.h - hits that left no record, and so no mark of a loss in any buffer. */
#pragma once

#include "backend-tracefs/capture/plan.h"

/* The total so far, from the kernel's counts for the run's kprobes and from the plan's own. */
uint64_t count_missed_hits(struct plan *plan);
