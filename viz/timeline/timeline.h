/*
 * timeline.h - --timeline: a replay's records and output as Trace Event JSON.
 *
 * A slice is drawn only over time in which it is known to have been open. Memory holds the open
 * slices of each CPU and thread, and nothing that has ended.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"

struct timeline;

struct timeline_request {
	const char *path;
	struct driver *driver;
	const struct options *options;
	uint64_t from, to; /* 0 for no limit */
	const volatile sig_atomic_t *interrupted;
};

struct timeline *timeline_create(const struct timeline_request *request);
/* Owns `next`. What the program prints also becomes marks. */
struct printer *timeline_printer_create(struct timeline *timeline, struct printer *next);
/* Asks for the table of threads, before the plan is complete. */
int timeline_plan(struct timeline *timeline, struct plan *plan, struct diag *diag);
/* Opens the file, and has the run show it every record. */
int timeline_begin(struct timeline *timeline, struct run *run, struct diag *diag);
/* Says what it has left out through `printer`. */
int timeline_finish(struct timeline *timeline, struct printer *printer, struct diag *diag);
void timeline_free(struct timeline *timeline);
