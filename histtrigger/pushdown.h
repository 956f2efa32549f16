/*
 * pushdown.h - decides which clauses the kernel runs, and adds them to a plan.
 *
 * The VM defines what a program means. A clause goes to the kernel only if the totals will be
 * the same, and under `auto` only if nothing else can differ and the kernel is cheaper.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "histtrigger/lower/job.h"

struct pushdown {
	struct plan *plan;
	struct job *jobs; /* by the clause's index */
	size_t job_count;
	counter_list counters;
	struct kernel_counts *counts; /* NULL if the kernel counts nothing */
};

/* Call it before backend_plan(). The diag must outlast the run. Free the result even on failure. */
int pushdown_plan(struct pushdown *pushdown, struct plan *plan, struct diag *diag);
void pushdown_free(struct pushdown *pushdown);
