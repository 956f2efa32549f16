/* watcher.h - the process that removes a run's state from tracefs if the run dies. */
#pragma once

#include <sys/types.h>

#include "backend-tracefs/tracefs/files.h"

struct watcher {
	pid_t pid;
	int lifeline; /* the watcher acts when this closes */
};

/* It shares the leases, so that no one else removes the same things at the same time. */
int watcher_start(struct watcher *watcher, struct tracefs_instance *tracefs, int leases,
		  struct diag *diag);
/* Ends it, with nothing removed. */
void watcher_stop(struct watcher *watcher);
