/*
 * recording.h - a capture in a file, in any format that --replay reads.
 *
 * Damage ends one source with SOURCE_FAILED, after all that it could read; the others go on.
 * The `buf` field of ftrace/bprint and ftrace/bputs is finished text, like that of ftrace/print.
 */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/stream/record_source.h"

enum {
	MAX_CPUS = 8192
};

struct listed_thread {
	int32_t tid;
	int32_t tgid;	  /* 0 if the file does not say */
	const char *name; /* when the recording or the thread began; NULL if that is not known */
};

typedef bool record_visitor(void *context, const struct record *record);

struct recording {
	const char *format;  /* such as "trace.dat"; NULL for several files as one */
	const char *packing; /* that was taken off it, such as "gzip"; or NULL */
	struct catalog *catalog;
	VEC(struct record_source *) sources;
	VEC(struct listed_thread) threads; /* empty until list_threads */
	VEC(const char *) warnings;	   /* what the user should know before trusting results */
	const char *kallsyms; /* the text of /proc/kallsyms, not NUL-terminated; or NULL */
	size_t kallsyms_size;
	const char *clock;		   /* the trace clock's name, or NULL */
	bool has_wall_clock;		   /* the time of day is known */
	const struct additions *additions; /* of --record, or NULL */

	/* These may take a pass over the file. They do not disturb the sources. */
	bool (*holds)(struct recording *recording, const struct event_format *event);
	void (*list_threads)(struct recording *recording);
	/* Shows an event's whole records, in no order. False from `visit` skips to the next file.
	 */
	void (*each_record)(struct recording *recording, const struct event_format *event,
			    record_visitor *visit, void *context);
	/* Fails as a replay would, if the file is damaged. */
	int (*check)(struct recording *recording, struct diag *diag);
	void (*close)(struct recording *recording);
};
