/*
 * lease.h - tells a run that is alive from one that is dead.
 *
 * A run's instances and events have its process id in their names, but by now that id may be
 * another process's. So run 1234 also locks byte 1234 of tracefs's tracing_on. If the byte can be
 * locked, the run is dead. The kernel drops the lock when its last holder dies, the lock is the
 * same in every namespace, and only those who may trace can take it.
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
