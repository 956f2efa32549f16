/* features.h - what the kernel can do. It is found by looking, never from a version number. */
#pragma once

#include "backend-tracefs/kernel/system.h"

#define FUNCTION_TRACING_SWITCH "/proc/sys/kernel/ftrace_enabled"
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"

/* Why the feature cannot be used, naming its CONFIG option; or NULL if it can. */
const char *system_lacks(struct system *system, enum kernel_feature feature);
/* As for FEATURE_HIST, and the constants and buckets that aggregations need besides. */
const char *system_lacks_hist_arithmetic(struct system *system);
/* Why no probe on a function would fire, or NULL. */
const char *system_function_probes_are_off(void);
bool system_runs_32_bit_programs(struct system *system);
/* Whether a kprobe can be put on a function of the running kernel. */
bool system_has_function(struct system *system, const char *name);
