/*
 * trial.h - tries something out on the running kernel, in a child process that traces itself.
 *
 * The child is a run like any other, with a journal and names of its own. So what it makes is
 * removed even if it is killed, and a trial can be held before or during the real run.
 *
 * Once a step has failed, the later ones do nothing, and the trial has no verdict.
 */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/system/boot_cache.h"
#include "backend-tracefs/tracefs/journal.h"

struct trial {
	struct tracefs_instance *tracefs;
	struct journal *journal;
	struct catalog *catalog;
	const char *group;    /* of its dynamic events */
	const char *instance; /* NULL until it is needed */
	unsigned name_count;
	live_source_list sources;
	VEC(struct record) records; /* see trial_drain() */
	struct arena arena;
	struct diag *diag;
};

/* Whether the kernel did as expected. It must not use the parent's open files. */
typedef bool trial_body(struct trial *trial, const void *subject);

/* With NO_VERDICT, the diag says why. */
enum verdict trial_hold(struct tracefs_instance *tracefs, trial_body *body, const void *subject,
			struct diag *diag);

/* Adds an event and gives its name: ("p", "do_exit code=$arg1"). Fails with errno, and NULL. */
const char *trial_define(struct trial *trial, const char *kind, const char *definition);
/* Replaces the contents of a file of the trial's instance. */
void trial_write(struct trial *trial, const char *file, const char *text);
/* Adds a trigger there. */
void trial_trigger(struct trial *trial, const char *event_path, const char *text);
/* Enables an event in that instance, which sees only the child. NULL after a failure. */
const struct event_format *trial_enable(struct trial *trial, const char *system, const char *name);
/* Defines an event and enables it. */
const struct event_format *trial_probe(struct trial *trial, const char *kind, const char *format,
				       ...) PRINTF_LIKE(3, 4);
/* NULL after a failure, or if the kernel lacks it. */
const struct event_format *trial_event(struct trial *trial, const char *system, const char *name);
/* Appends the instance's new records to the trial's. */
void trial_drain(struct trial *trial);
/* The same, once it has stopped the instance. */
void trial_collect(struct trial *trial);
/* The first of those records of an event, or NULL. */
const struct record *trial_record(const struct trial *trial, const struct event_format *event);
/* A scalar field, or the offset and length of a string. */
int64_t trial_value(const struct record *record, const struct event_format *event,
		    const char *field);
bool trial_has_text(const struct record *record, const struct event_format *event,
		    const char *field, const char *text);
