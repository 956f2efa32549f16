/* pid_list.h - an instance's list of the threads that it does not trace. */
#pragma once

#include <stdint.h>

#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/table.h"

/*
 * Lists the threads of every process but one, and adds the ids that the kernel then has to the set
 * `listed`. A kernel without such lists (before Linux 5.7) traces them all.
 */
int pid_list_hide_others(struct tracefs_instance *tracefs, const char *instance, int32_t pid,
			 struct table *listed, struct diag *diag);
int pid_list_clear(struct tracefs_instance *tracefs, const char *instance, struct diag *diag);
