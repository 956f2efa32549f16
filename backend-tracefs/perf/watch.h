/*
 * watch.h - the perf events of a run: plain data while it is planned, then descriptors.
 *
 * They need no undoing, since they end with the process that opened them.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/stream/live_source.h"
#include "dcore/output/printer.h"

struct run;

/* A full buffer means something different for each, so each has buffers of its own. */
enum watch_purpose {
	WATCH_FIRINGS,
	WATCH_STACKS, /* of firings that come through tracefs */
	WATCH_MAPPINGS,
	WATCH_PURPOSES
};

struct watch {
	enum watch_purpose purpose;
	const char *title; /* what an error calls it */
	struct perf_event_attr attributes;
	struct event_name event; /* a trace event, whose id is looked up on opening; or zeros */
	const char *filter;	 /* of that event, or NULL */
	int32_t pid;		 /* the one process to watch, with all its threads; or 0 */
	bool is_urgent;		 /* one record is worth waking for; its purpose's first decides */

	/* Each may be NULL. */
	void (*on_sample)(void *context, struct run *run, const struct perf_sample *sample);
	void (*on_record)(void *context, const struct perf_event_header *record);
	void (*on_loss)(void *context);
	void *context;
};

typedef VEC(struct watch *) watch_list;

/* Makes it a watch on every hit of a trace event. */
void watch_trace_event(struct watch *watch, struct event_name event);

/* The descriptors and buffers of a run's watches. */
struct watches;

/* `run` is only passed on. `buffer_sizes` has each CPU's, by purpose. */
struct watches *watches_create(struct system *system, struct run *run, const int64_t *buffer_sizes);
/* The sources that were opened must have been closed. */
void watches_free(struct watches *watches);

/* There is a descriptor for each event, CPU and thread, and for each file with symbols. */
void allow_many_descriptors(void);
/* Any dynamic events must exist by now. Nothing is recorded until watches_start(). */
int watches_open(struct watches *watches, const watch_list *list, live_source_list *sources,
		 struct diag *diag);
int watches_start(struct watches *watches, struct diag *diag);
/* Opens and starts more, in a run that has a watch of their purpose. */
int watches_start_late(struct watches *watches, const watch_list *list, struct diag *diag);
/* A CPU has been online without its events. Returns whether that may have lost firings. */
bool watches_note_absence(struct watches *watches, int cpu);
/* Opens and starts those that a CPU lacks when it comes online. */
int watches_add_cpu(struct watches *watches, int cpu, struct diag *diag);
/* Tells of the losses, since the last call, that are not a source's drops. */
/* Returns whether any samples were missed. */
bool watches_report(struct watches *watches, struct printer *printer);
