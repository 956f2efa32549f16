/* triggers.h - puts the jobs that the kernel will run into the plan. */
#pragma once

#include "histtrigger/lower/job.h"

/* Appends each table that must be read. One with no aggregation only shows what was lost. */
void triggers_add(struct plan *plan, struct job *jobs, size_t count, counter_list *counters);
/* How many relays a hit of one job's site can pass after its chain. */
unsigned triggers_later_relays(const struct job *jobs, size_t count, const struct job *job,
			       const struct site_job *at);
/* What to tell the user when a table is full. */
const char *table_advice(const struct options *options);
/* Whether it could run out of rows, or two CPUs could be making one row at once. */
bool table_may_drop(const struct plan *plan, const struct hist_counter *counter);
