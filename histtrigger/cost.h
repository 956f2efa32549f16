/* cost.h - what one firing costs on each path, in nanoseconds. docs/pushdown.md has the runs. */
#pragma once

#include "histtrigger/lower/job.h"

unsigned cost_in_kernel(const struct job *job);
/* `share` is the clause's part of the record: 0 if it is written and read for others anyway. */
unsigned cost_in_vm(const struct job *job, double share);
/* Whether setting the job up would keep the user waiting. */
bool is_slow_to_start(const struct job *job);
