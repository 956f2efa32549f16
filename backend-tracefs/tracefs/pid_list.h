/* pid_list.h - an instance's list of the threads that it does not trace. */
#pragma once

#include <stdint.h>

#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/table.h"

#define FUNCTION_PID_LIST "set_ftrace_notrace_pid"

struct pid_list {
	const char *instance;
	bool hides_functions; /* from the instance's tracer, as well as events */
};

/*
 * Lists the threads of every process but one, and adds the ids that the kernel then has to the set
 * `listed`. A kernel without such lists (before Linux 5.7) traces them all.
 */
int pid_list_hide_others(struct tracefs_instance *tracefs, struct pid_list list, int32_t pid,
			 struct table *listed, struct diag *diag);
int pid_list_clear(struct tracefs_instance *tracefs, struct pid_list list, struct diag *diag);
