/*
 * semaphores.h - raises the semaphores of USDT probes, on a kernel that does not.
 *
 * They are written through /proc/PID/mem. A tracer that is killed leaves them raised, and so does
 * a child that is forked meanwhile; all that follows is that the program prepares the arguments.
 */
#pragma once

#include "backend-tracefs/capture/run.h"

/* Those of the plan's probes in programs. The run notes them. */
int semaphores_raise(struct run *run, const struct plan *plan, struct diag *diag);
void semaphores_lower(struct run *run);
