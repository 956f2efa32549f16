/* event_loop.h - runs records and ticks in one order of time, and keeps count of what is lost. */
#pragma once

#include <signal.h>

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/stream/merge.h"

/* The values of `interrupted`. After the second, firings that have not run are counted as drops. */
enum {
	INTERRUPTED = 1,
	INTERRUPTED_AGAIN
};

struct loop_setup {
	struct backend *backend;
	struct run *run;
	struct record_source *const *sources;
	size_t source_count;
	bool is_live;				  /* the sources have a present, and no end */
	const volatile sig_atomic_t *interrupted; /* set by a signal handler */
	/*
	 * Optional. Called often while records run, and at once where the run has a `pause_due`. It
	 * must not change a batch that is out.
	 */
	void (*attend)(void *context);
	void *context;
};

struct event_loop;

/* A source that fails is reported in the diag. */
struct event_loop *event_loop_create(const struct loop_setup *setup, struct diag *diag);
void event_loop_free(struct event_loop *loop);

/* Runs the records before `time` with no ticks, and forgets the losses that are over by then. */
void event_loop_skip_to(struct event_loop *loop, uint64_t time);
/* Fires BEGIN, from which ticks are counted. */
void event_loop_begin(struct event_loop *loop, uint64_t time);
/* Takes in what the sources have now. Gives the time of the first record, if there is one. */
bool event_loop_peek(struct event_loop *loop, uint64_t *time);
/* When a tick or the printer is next due, or UINT64_MAX. */
uint64_t event_loop_next_tick(const struct event_loop *loop);
/* Runs everything up to `limit`, or with UINT64_MAX until the sources end. */
void event_loop_run(struct event_loop *loop, uint64_t limit);
void event_loop_count_drops(struct event_loop *loop, size_t source, uint64_t count);
void event_loop_report_drops(struct event_loop *loop);
/* Fires END and prints the aggregations. */
void event_loop_end(struct event_loop *loop, uint64_t time);
uint64_t event_loop_time(const struct event_loop *loop);
