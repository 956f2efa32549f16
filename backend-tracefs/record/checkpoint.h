/*
 * checkpoint.h - the entry that begins each chunk of a ring or a stream.
 *
 * It has running totals, which a replay keeps too. Where the two differ, entries have been cut out,
 * and the difference says how many firings went with them.
 */
#pragma once

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/offline/input/wire.h"

struct checkpoint {
	uint64_t entries;
	uint64_t firings;     /* of kernel probes: those saved, and those reported as drops */
	unsigned gap_buffers; /* whose firings are missing now */
};

static inline void checkpoint_put(struct strbuf *out, const struct checkpoint *checkpoint)
{
	wire_put(out, checkpoint->entries);
	wire_put(out, checkpoint->firings);
	wire_put(out, checkpoint->gap_buffers);
}

static inline struct checkpoint checkpoint_take(struct cursor *cursor)
{
	struct checkpoint checkpoint = { .entries = wire_take(cursor) };

	checkpoint.firings = wire_take(cursor);
	checkpoint.gap_buffers = wire_take_below(cursor, ALL_BUFFERS + 1);
	return checkpoint;
}
