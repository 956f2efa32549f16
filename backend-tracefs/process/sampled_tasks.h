/*
 * sampled_tasks.h - keeps the task table from a profiler's capture, which says with each sample
 * what the thread was called at the time.
 */
#pragma once

#include "backend-tracefs/process/tasks.h"

bool has_sampled_tasks(struct system *system);
/* It answers in place of `tasks`. */
struct model *sampled_tasks_create(struct tasks *tasks, bool has_cpus);
