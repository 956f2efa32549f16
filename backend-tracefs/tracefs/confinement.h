/* confinement.h - what can stand between this process and the kernel that it would trace. */
#pragma once

#include "dcore/base/diag.h"

#define FUNCTION_TRACING_SWITCH "/proc/sys/kernel/ftrace_enabled"
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"

/* Fails if /proc is mounted for another pid namespace, where each number is another process. */
int check_own_procfs(struct diag *diag);
/* Fails unless process ids mean the same to this process, in /proc, and in the kernel's records. */
int check_kernel_process_ids(struct diag *diag);
/* Fails if the kernel is in the lockdown that forbids tracefs and reading its memory. */
int check_no_lockdown(struct diag *diag);
/* Why no probe on a function would fire, or NULL. */
const char *function_probes_are_off(void);
