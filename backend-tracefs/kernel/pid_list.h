/* pid_list.h - makes an instance follow a process that already has threads. */
#pragma once

#include <stdint.h>

#include "dcore/base/diag.h"

/* The instance must have the option event-fork, so that the kernel adds later ones itself. */
int pid_list_add_threads(int tracefs, const char *instance, int32_t pid, struct diag *diag);
