/*
 * interference.h - notices that something else has switched off what a run listens to.
 *
 * `trace-cmd reset`, a sysctl or the removal of a module can each do so, and the kernel tells no
 * one. The events that never came cannot be counted, so the run must end with an error.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"
#include "backend-tracefs/tracefs/files.h"

struct interference;

/* Notes how things stand, once the plan's probes are on. */
struct interference *interference_create(const struct plan *plan, struct tracefs_instance *tracefs);
void interference_free(struct interference *interference);
int interference_check(const struct interference *interference, struct diag *diag);
