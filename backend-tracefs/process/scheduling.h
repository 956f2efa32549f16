/* scheduling.h - each thread's time on a CPU, state and priority, from context switches. */
#pragma once

#include "backend-tracefs/process/tasks.h"

struct model *scheduling_create(struct tasks *tasks);
