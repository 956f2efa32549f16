/*
 * printer.h - where a run's results go. Text is one printer, and each view is another.
 *
 * A clause that records anything gives one record, when it ends or its speculation commits:
 * begin_record(), an item() for each action in order, then end_record(). Options may change and
 * commands may run between two items. What a printer is given lasts only for the call.
 */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "dcore/aggregate/snapshot.h"

struct clause_record {
	const struct probe *probe;
	uint32_t epid;
	int32_t cpu, tid;
	uint64_t timestamp;
};

enum item_kind {
	ITEM_TRACE,  /* one value, which may be a stack or a symbol */
	ITEM_PRINTF, /* `format` and its values */
	ITEM_PRINT,  /* one value, and then the pointer that it was read through, if any */
	ITEM_MEMORY, /* one value: the bytes of tracemem() */
	ITEM_PRINTA, /* `snapshot`, and `format` unless it has none */
};

struct item {
	enum item_kind kind;
	const struct format *format;
	const struct datum *values;
	size_t value_count;
	const struct aggregation_snapshot *snapshot;
};

/* What ended a clause early. */
struct clause_error {
	const struct clause_record *record;
	const char *message; /* such as "invalid address (0x0)" */
	unsigned action;     /* the statement's number from 1, or 0 for the predicate */
	struct loc loc;
	uint64_t repeats; /* if not 0, it is the last of so many there, and stands for them all */
};

enum drop_kind {
	DROP_RECORD,	  /* "N drops on CPU M" */
	DROP_AGGREGATION, /* "N aggregation drops on CPU M" */
	DROP_DYNAMIC_VARIABLE,
	DROP_STATEMENT, /* "N skipped statements" */
	DROP_SPECULATIVE,
	DROP_SPECULATION_UNAVAILABLE,
};

/* How far a run has come. */
struct moment {
	struct vm *vm;
	uint64_t time; /* all that is no later has run */
	enum {
		MOMENT_FIRST, /* before BEGIN */
		MOMENT_DUE,
		MOMENT_LAST, /* after END */
	} kind;
};

struct printer {
	/* May be NULL. Returns the later time at which it is due again. */
	uint64_t (*advance)(struct printer *printer, const struct moment *moment);
	/* May be NULL. Called often in a replay, with the share of the recording that is read. */
	void (*progress)(struct printer *printer, uint64_t records, double share);

	void (*begin_record)(struct printer *printer, const struct clause_record *record);
	void (*item)(struct printer *printer, const struct item *item);
	void (*end_record)(struct printer *printer);
	/* May be NULL. Once, after END: the aggregations that printa() has not printed. */
	void (*summary)(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			size_t count);

	void (*error)(struct printer *printer, const struct clause_error *error);
	/* `cpu` is -1 where the loss is no one CPU's. `advice` may be NULL. */
	void (*drops)(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
		      const char *advice);
	/* One line about the run, such as that a process has exited. */
	void (*notice)(struct printer *printer, const char *text);

	/* freopen(): appends to this file from now on, or with "" goes back to the first output. */
	int (*reopen)(struct printer *printer, const char *path, struct diag *diag);
	/* ftruncate() */
	void (*truncate)(struct printer *printer);
	/* Writes out what is buffered. Fails once any output has been lost. */
	int (*flush)(struct printer *printer, struct diag *diag);
	void (*free)(struct printer *printer);
};

/*
 * DTrace's own layout. Results go to `out`; drops, errors and notices to `messages`. `interrupted`
 * is for the files that freopen() opens.
 */
struct printer *text_printer_create(const struct options *options, struct host *host, FILE *out,
				    FILE *messages, const volatile sig_atomic_t *interrupted);
/* One that prints nothing, and needs no freeing. */
struct printer silent_printer(void);
/* Gives a text printer bytes that another printer has laid out. */
void text_printer_write(struct printer *printer, const struct strbuf *bytes);
