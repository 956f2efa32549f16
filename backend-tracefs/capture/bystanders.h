/*
 * bystanders.h - keeps the threads of other processes out of the instance that is for the target.
 *
 * The kernel takes an id off a pid list a grace period after its thread has gone, even if another
 * has it by then. A list of the target's threads would lose that one for good. So the list is of
 * all the others, and an id that leaves it too soon costs only records that no clause wants.
 *
 * Until then the target can still be given a bystander's id. A copy of the list shows that: the
 * list is then emptied, and the time in between is a gap.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"
#include "backend-tracefs/tracefs/files.h"

/* Sets plan->bystanders. It adds taps, so none must have been defined. */
int bystanders_plan(struct plan *plan, struct diag *diag);
/* The same, and hides them from that instance's function or graph tracer too. */
int bystanders_plan_for_functions(struct plan *plan, struct diag *diag);
/* Once the tables' events are on. The diag must outlast the run. */
int bystanders_hide(struct bystanders *bystanders, struct tracefs_instance *tracefs,
		    struct diag *diag);
