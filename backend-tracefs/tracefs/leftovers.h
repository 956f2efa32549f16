/*
 * leftovers.h - finds what runs have in tracefs, by its names alone, and removes it.
 *
 * Nothing is touched unless its name is exactly one that the run would have given.
 */
#pragma once

#include <sys/types.h>

#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/vec.h"

typedef VEC(pid_t) run_list;

/* Adds the runs that have state in tracefs and are dead, and takes their leases. */
void leftovers_find(struct tracefs_instance *tracefs, int leases, run_list *dead);
/*
 * Linux loses track of a probe on a function that is removed while function tracing is off: ftrace
 * dies at its next use, and kprobes then corrupt memory. So this stops such a run, and fails.
 */
int leftovers_check_removable(struct tracefs_instance *tracefs, pid_t run, struct diag *diag);
/* The caller holds the lease. What is in use stays, switched off, and is an error. */
int leftovers_remove(struct tracefs_instance *tracefs, pid_t run, struct diag *diag);
