/* misses.h - hits that left no record, and so no mark of a loss in any buffer. */
#pragma once

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/tracefs/files.h"

/* The total so far, from the kernel's counts for the run's kprobes and from the run's own. */
uint64_t count_missed_hits(const struct run *run, struct tracefs_instance *tracefs);
