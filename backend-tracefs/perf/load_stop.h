/*
 * load_stop.h - stops a child process each time that it maps a file's code, until it is resumed.
 *
 * A perf event on its mmap(2) calls sends it SIGSTOP. Nothing in the process is changed, and the
 * event ends with its descriptor.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"

struct load_stop {
	int32_t pid;
	int fd;
	uint64_t resumed_count; /* of the calls */
};

/* Returns false if the kernel cannot do it. */
bool load_stop_open(struct load_stop *stop, struct system *system, int32_t pid);
/* Whether a call has been made since the last resumption, and the process has not ended. */
bool load_stop_is_due(const struct load_stop *stop);
/* Whether all its threads have stopped for one, too. */
bool load_stop_has_stopped(const struct load_stop *stop);
void load_stop_resume(struct load_stop *stop);
void load_stop_close(struct load_stop *stop);
