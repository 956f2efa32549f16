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
/*
 * Before Linux 5.9 a reader of any instance keeps all of them. So while other runs last, one that
 * cannot go is emptied and abandoned with no error, and each run removes those as it ends.
 */
bool leftovers_is_kept_by_other_runs(struct tracefs_instance *tracefs, const char *instance);
void leftovers_remove_abandoned(struct tracefs_instance *tracefs);
