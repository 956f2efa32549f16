/* live_source.h - record sources that the kernel is still writing to. */
#pragma once

#include "backend-tracefs/stream/record_source.h"
#include "dcore/base/vec.h"

struct live_source {
	struct record_source source;
	int fd; /* readable when the buffer is filling up */
	/* Records lost that no batch has told of. It is the last call, and may empty the buffer. */
	uint64_t (*unreported_loss)(struct live_source *source);
	void (*close)(struct live_source *source);
	/* Optional. Makes room in the kernel: moves records to memory, up to `limit` bytes in all.
	 */
	void (*spool)(struct live_source *source, size_t limit);
};

typedef VEC(struct live_source *) live_source_list;

/* Appends a source for each CPU of an instance, whose path is from the root of tracefs. */
int ring_sources_open(const char *instance, unsigned buffer, live_source_list *sources,
		      struct diag *diag);

/* CLOCK_MONOTONIC, which is every live source's clock. */
uint64_t live_clock(void);
