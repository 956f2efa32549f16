/* printer.h - where a run's results go. Text is one printer, and each view is another. */
#pragma once

#include <stdio.h>

#include "dcore/vm/host.h"

enum drop_kind {
	DROP_RECORD,	  /* "N drops on CPU M" */
	DROP_AGGREGATION, /* "N aggregation drops on CPU M" */
	DROP_DYNAMIC_VARIABLE,
	DROP_SPECULATIVE,
	DROP_SPECULATION_UNAVAILABLE,
};

struct printer {
	/* `cpu` is -1 where the loss is no one CPU's. `advice` may be NULL. */
	void (*drops)(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
		      const char *advice);
	/* One line about the run, such as that a process has exited. */
	void (*notice)(struct printer *printer, const char *text);
	/* Writes out what is buffered. Fails once any output has been lost. */
	int (*flush)(struct printer *printer, struct diag *diag);
	void (*free)(struct printer *printer);
};

/* DTrace's own layout. Results go to `out`; drops, errors and notices to `messages`. */
struct printer *text_printer_create(const struct options *options, struct host *host, FILE *out,
				    FILE *messages);
