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
	MAX_CPUS = 8192,
	SYMBOL_ROOM = 1 << 20 /* between stand-in addresses */
};

struct listed_thread {
	int32_t tid;
	int32_t tgid;	  /* 0 if the file does not say */
	const char *name; /* or NULL */
};

/* A function in a process. The module is NULL if it is not known. */
struct listed_symbol {
	const char *module, *function;
};

/* The stand-in address of one. It lies above those of the kernel's functions. */
static inline uint64_t user_symbol_address(size_t index)
{
	return (UINT64_C(1) << 44) + (uint64_t)index * SYMBOL_ROOM;
}

typedef bool record_visitor(void *context, const struct record *record);

struct recording {
	const char *format;  /* such as "trace.dat"; NULL for several files as one */
	const char *packing; /* that was taken off it, such as "gzip"; or NULL */
	const char *kernel;  /* its release, or NULL */
	struct catalog *catalog;
	VEC(struct record_source *) sources;
	VEC(struct listed_thread) threads; /* as the file lists them, often by last names */
	VEC(const char *) warnings;	   /* what the user should know before trusting results */
	const char *kallsyms; /* the text of /proc/kallsyms, not NUL-terminated; or NULL */
	size_t kallsyms_size;
	VEC(struct listed_symbol) user_symbols;
	/* Why the records have only stand-ins for one of these, or NULL. Times keep the order. */
	struct {
		const char *time, *cpu, *tid, *flags;
	} lacks;
	const char *clock;		   /* the trace clock's name, or NULL */
	bool has_wall_clock;		   /* the time of day is known */
	bool has_only_firings;		   /* as a stream of --record has: no records */
	const struct additions *additions; /* of --record, or NULL */

	/* These may take a pass over the file. They do not disturb the sources. */
	bool (*holds)(struct recording *recording, const struct event_format *event);
	/*
	 * Also one that only records name, or NULL. Its name is its first, or NULL if unknown. A
	 * call before the sources are read, for any id, makes later ones cheap.
	 */
	const struct listed_thread *(*find_thread)(struct recording *recording, int32_t tid);
	/* Shows an event's whole records, in no order. False from `visit` skips to the next file.
	 */
	void (*each_record)(struct recording *recording, const struct event_format *event,
			    record_visitor *visit, void *context);
	/* Fails as a replay would, if the file is damaged. */
	int (*check)(struct recording *recording, struct diag *diag);
	void (*close)(struct recording *recording);
};
