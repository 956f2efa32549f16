/*
 * trace_events.h - writes Trace Event JSON, an event a line, keeping nothing.
 *
 * Viewers sort the events, so a slice is written when it ends. Only what is in the window is
 * written.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "dcore/base/diag.h"

/* The format has only threads, so every other kind of track is a thread with a made-up id. */
struct track {
	int32_t pid, tid;
};

struct trace_events {
	FILE *out;
	uint64_t from, to; /* `to` is outside */
	uint64_t count, async_count;
	int write_error; /* the first errno */
	struct strbuf line;
};

struct slice {
	const char *category, *name;
	uint64_t start, end;
	bool is_cut;	       /* it may have gone on */
	const char *arguments; /* members of a JSON object, or NULL */
};

void trace_events_begin(struct trace_events *events);
/* Closes `out`. With -1, sets errno. */
int trace_events_end(struct trace_events *events);

void trace_name_process(struct trace_events *events, int32_t pid, const char *name);
void trace_name_track(struct trace_events *events, struct track track, const char *name,
		      int64_t order);
bool trace_events_shows(const struct trace_events *events, uint64_t start, uint64_t end);
void trace_slice(struct trace_events *events, struct track track, const struct slice *slice);
/* One that may overlap others, on a track of its name. */
void trace_async_slice(struct trace_events *events, int32_t pid, const struct slice *slice);
/* At the slice's start. */
void trace_instant(struct trace_events *events, struct track track, const struct slice *slice);
void trace_counter(struct trace_events *events, int32_t pid, const char *name, const char *unit,
		   uint64_t time, int64_t value);
/* For `arguments`. Viewers round a number past 2^53, so a large one is text, in hexadecimal. */
void trace_add_number(struct strbuf *out, int64_t number, bool is_signed);
