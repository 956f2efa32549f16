/* run.h - carries out a plan, from BEGIN to END. */
#pragma once

#include <signal.h>

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/process/target.h"

/* The values of `interrupted`. After the second, firings that have not run are counted as drops. */
enum {
	INTERRUPTED = 1,
	INTERRUPTED_AGAIN
};

struct run {
	struct backend *backend;
	struct plan *plan;	/* with its VM and printer set */
	struct target *targets; /* tracing ends when all have exited */
	size_t target_count;
	const volatile sig_atomic_t *interrupted;
	/* Called once the probes are on, before any output is flushed. */
	void (*started)(void *context);
	void *context;
	struct printer *printer; /* the VM's; a recorder puts its own in the plan */
};

/* Leaves tracefs as it was found, whatever happens. */
int run_live(const struct run *run, struct diag *diag);
/* Damage is an error, after all that is whole has run. */
int run_replay(const struct run *run, struct diag *diag);
