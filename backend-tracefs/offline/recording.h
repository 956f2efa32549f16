/* recording.h - a capture in a file, in any format that --replay reads. */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/stream/record_source.h"

/* A thread as the file lists it: with the last name that the kernel saw, not the first. */
struct listed_thread {
	int32_t tid;
	int32_t tgid; /* 0 if the file does not say */
	const char *name;
};

struct recording {
	struct catalog *catalog;
	VEC(struct record_source *) sources;
	VEC(struct listed_thread) threads;
	const char *kallsyms; /* the text of /proc/kallsyms, not NUL-terminated; or NULL */
	size_t kallsyms_size;
	const char *clock; /* the trace clock's name, or NULL */
	/* How many records of an event the file holds may take a pass over it; this stops at one.
	 */
	bool (*holds)(struct recording *recording, const struct event_format *event);
	void (*close)(struct recording *recording);
};

/* `path` is "-" for standard input. */
struct recording *recording_open(const char *path, struct diag *diag);
