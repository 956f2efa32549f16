/*
 * buffers.h - shares one budget of memory among a run's buffers and tables, on all CPUs.
 *
 * The kernel cannot take their pages back, so what is not there is found by killing a process. The
 * budget is a small part of what is free, since instances and the tracer itself need more besides.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"
#include "backend-tracefs/tracefs/instance_room.h"

/* How many rows each hist table can have, up to `wanted`. */
int64_t plan_most_rows(const struct plan *plan, int64_t wanted);
/* Takes a table's memory out of the budget. Returns `rows`. */
int64_t plan_charge_rows(struct plan *plan, int64_t rows);
/* Sets the size of each instance's buffer and each perf buffer, once all are known. */
void plan_buffer_sizes(struct plan *plan);
/* Fails if -b has asked for more than there is. */
int plan_check_buffers(const struct plan *plan, struct diag *diag);
/* Lowers the limits of the VM's memory that the user has not set, to fit what is free. */
void fit_vm_limits(struct options *options, struct memory_room room);
