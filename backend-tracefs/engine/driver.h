/*
 * driver.h - carries out a plan on the traced system, from BEGIN to END.
 *
 * One driver runs this kernel, and one a capture. In record/, the recorder wraps the first, and
 * the player wraps the second for a file that the recorder has made.
 */
#pragma once

#include <signal.h>

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/engine/run_listener.h"
#include "backend-tracefs/process/target.h"

/* The part of a recording that is run, in its nanoseconds: `from` is inside, and `to` outside. */
struct time_window {
	uint64_t from, to; /* 0 for no limit */
};

struct watermark;

struct run_request {
	struct target *targets; /* tracing ends when all have exited */
	size_t target_count;
	const volatile sig_atomic_t *interrupted; /* see event_loop.h */
	/* Called once the probes are on, before any output is flushed. */
	void (*started)(void *context);
	void *context;
	struct printer *printer;       /* the VM's; a recorder puts its own in the run */
	struct run_listener *listener; /* or NULL */
	const volatile sig_atomic_t *pause_signals; /* counts them, for the listener; or NULL */
	struct time_window window;
	struct watermark *watermark; /* for a live run */
	bool has_screen;	     /* a view draws on the terminal, so nothing else may */
};

/* The functions are called in this order. */
struct driver {
	struct backend *backend;
	struct host *host;     /* for the VM */
	const char *time_zone; /* the traced machine's, or NULL for this one's */
	bool is_arriving;      /* a replay of a stream, which comes as its run goes on */

	/* Tells a compiler where probes, types and names come from. */
	void (*offer)(struct driver *driver, struct compile_request *request);
	/* Optional. What a recording has in place of a tick that was sampled, or NULL. */
	const struct probe *(*find_sampled_tick)(struct driver *driver, const struct probe *tick);
	/* Optional. Comes before anything else is added to the plan. */
	int (*begin_plan)(struct driver *driver, struct plan *plan, struct diag *diag);
	/* Leaves tracefs as it was found. Damage is an error, after all that is whole has run. */
	int (*run)(struct driver *driver, struct run *run, const struct run_request *request,
		   struct diag *diag);
	/* Optional. Once nothing more will be printed. */
	int (*finish)(struct driver *driver, struct diag *diag);
	void (*free)(struct driver *driver);
};

/* A driver that can only plan, until `run` is set. It takes over the backend. */
struct driver *driver_create(struct backend *backend);
