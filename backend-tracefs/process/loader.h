/* loader.h - lets a held command run until its libraries are there to be probed. */
#pragma once

#include "backend-tracefs/process/target.h"
#include "backend-tracefs/user/space.h"

/*
 * Holds it again once they are mapped and relocated, before any constructor has run. Does
 * nothing the second time, or for a process that is not held.
 */
int target_load_libraries(struct target *target, struct objects *objects, struct diag *diag);
/* An entry of a process's auxiliary vector, or 0. */
uint64_t process_auxiliary_value(pid_t pid, uint64_t type);
