/* pump.h - runs records and ticks in one order of time, and keeps count of what is lost. */
#pragma once

#include <signal.h>

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/stream/merge.h"

struct pump;

/* A source that fails is reported in the diag. `interrupted` is set by a signal handler. */
struct pump *pump_create(struct backend *backend, struct plan *plan,
			 struct record_source *const *sources, size_t count,
			 const volatile sig_atomic_t *interrupted, struct diag *diag);
void pump_free(struct pump *pump);

/* Fires BEGIN, from which ticks are counted. */
void pump_begin(struct pump *pump, uint64_t time);
/* Takes in what the sources have now. Gives the time of the first record, if there is one. */
bool pump_peek(struct pump *pump, uint64_t *time);
/* When a tick or the printer is next due, or UINT64_MAX. */
uint64_t pump_next_tick(const struct pump *pump);
/* Runs everything up to `limit`, or with UINT64_MAX until the sources end. */
void pump_run(struct pump *pump, uint64_t limit);
void pump_count_drops(struct pump *pump, size_t source, uint64_t count);
void pump_report_drops(struct pump *pump);
/* Fires END and prints the aggregations. */
void pump_end(struct pump *pump, uint64_t time);
uint64_t pump_time(const struct pump *pump);
