/*
 * cgroup_filter.h - under --cgroup, only the firings of that cgroup's threads are run.
 *
 * A program that itself asks whether something is in the cgroup gets all of them.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"

int cgroup_filter_plan(struct backend *backend, struct plan *plan, struct diag *diag);
