/* features.h - what the kernel can do. It is found by looking, never from a version number. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/tracefs/confinement.h"

/* Why the feature cannot be used, naming its CONFIG option; or NULL if it can. */
const char *system_lacks(struct system *system, enum kernel_feature feature);
/* As for FEATURE_HIST, and the constants and buckets that aggregations need besides. */
const char *system_lacks_hist_arithmetic(struct system *system);
bool system_runs_32_bit_programs(struct system *system);
/* Whether a kprobe can be put on a function of the running kernel. */
bool system_has_function(struct system *system, const char *name);
