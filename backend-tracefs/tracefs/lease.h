/*
 * lease.h - tells a run that is alive from one that is dead.
 *
 * A run's state is named by its process id, which proves nothing: the id may be another process's
 * by now. So a run locks the byte of one tracefs file that has its id as offset. The kernel lets go
 * when the last holder dies, the lock is the same in every namespace, and only those who may trace
 * can take it.
 */
#pragma once

#include <sys/types.h>

#include "backend-tracefs/tracefs/files.h"

/* The start of the name that a script of --emit-sh gives its process. */
#define SCRIPT_NAME_PREFIX "dtfs"

/* A descriptor to take leases with. They last until it is closed, here and in every fork. */
int leases_open(struct tracefs_instance *tracefs, struct diag *diag);
/* False if the run is alive, or someone else is removing what it left. */
bool lease_take(int leases, pid_t run);
void lease_give_back(int leases, pid_t run);
