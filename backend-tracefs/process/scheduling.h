/* scheduling.h - each thread's time on a CPU, state and priority, from context switches. */
#pragma once

#include "backend-tracefs/process/tasks.h"

struct model *scheduling_create(struct tasks *tasks);
/* What sched_switch's prev_state says of the thread that leaves the CPU. */
enum thread_state state_after_switch(int64_t prev_state);
