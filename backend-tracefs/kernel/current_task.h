/*
 * current_task.h - finds where each CPU keeps the address of the task that it runs.
 *
 * Debian's arm64 kernels list no variables in kallsyms. The addresses are then read out of a
 * function's code, and believed only if they lead to this very thread.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"

/* The address of the pointer to the task that a CPU is running. */
int current_task_pointer(struct system *system, int cpu, uint64_t *address, struct diag *diag);
/* The size of a thread's kernel stack, going by this thread's; or 0. */
uint64_t current_task_stack_size(struct system *system);
