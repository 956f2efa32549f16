/*
 * cgroups.h - which cgroup each thread is in, and whether that is one that --cgroup has chosen.
 *
 * The chosen one is known by its path, so it may be removed and made again, as a service's is.
 */
#pragma once

#include "backend-tracefs/process/tasks.h"

struct model *cgroups_create(struct tasks *tasks);
/* Before anything is planned. Paths are then those of that cgroup's hierarchy. */
int cgroups_choose(struct model *cgroups, const char *text, struct diag *diag);
