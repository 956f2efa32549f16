/* views.h - the printer and the views that a command line asks for. */
#pragma once

#include <signal.h>

#include "backend-tracefs/engine/driver.h"
#include "cli/input/arguments.h"
#include "dcore/output/printer.h"

struct views;

struct views_request {
	const struct arguments *arguments;
	const struct program *program;
	const struct source *source; /* which names the run */
	struct driver *driver;
	FILE *out;
	const volatile sig_atomic_t *interrupted;
};

/* Refuses what could not be shown or written, before any tracing is spent on it. */
struct views *views_open(const struct views_request *request, struct diag *diag);
struct printer *views_printer(const struct views *views);
/* Adds what the views themselves need. */
int views_plan(struct views *views, struct plan *plan, struct diag *diag);
int views_begin(struct views *views, struct run *run, struct diag *diag);
/* The thread that draws, or 0. */
int32_t views_thread_id(const struct views *views);
/* Waits until all is written and the screen is closed. The VM must still exist. */
int views_finish(struct views *views, struct diag *diag);
void views_free(struct views *views);
