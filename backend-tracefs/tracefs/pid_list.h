/* pid_list.h - makes an instance follow a process that already has threads. */
#pragma once

#include <stdint.h>

#include "backend-tracefs/tracefs/files.h"

/* The instance must have the option event-fork, so that the kernel adds later ones itself. */
int pid_list_add_threads(struct tracefs_instance *tracefs, const char *instance, int32_t pid,
			 struct diag *diag);
