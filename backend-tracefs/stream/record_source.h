/* record_source.h - the records of one CPU in one buffer, in time order, in batches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/diag.h"

/* `data` begins with the common fields of an event_format. */
struct record {
	uint64_t timestamp; /* nanoseconds */
	const uint8_t *data;
	uint32_t size;
};

/* Valid until the source is asked for the next one. It may have no records. */
struct record_batch {
	const struct record *records;
	size_t count;
	bool follows_loss; /* records were lost just before these */
	uint64_t lost;	   /* how many, or 0 if that is not known */
};

enum source_status {
	SOURCE_BATCH,
	SOURCE_IDLE, /* nothing for now */
	SOURCE_ENDED,
	SOURCE_FAILED, /* the diag says why; the source has ended */
};

struct record_source {
	enum source_status (*next)(struct record_source *source, struct record_batch *batch,
				   struct diag *diag);
	struct catalog *catalog; /* describes its records */
	int cpu;
	unsigned buffer;	  /* which of the run's or the recording's instances */
	uint64_t size, size_read; /* of a source in a file, in bytes and roughly */
	/* Set by a source whose records are not ftrace's: it runs them itself, in their turn. */
	void (*consume)(struct record_source *source, const struct record *records, size_t count);
};
