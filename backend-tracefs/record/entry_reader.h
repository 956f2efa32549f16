/* entry_reader.h - a recording's entries in order, as records whose times are their turns. */
#pragma once

#include "backend-tracefs/offline/dat/additions.h"

/* It is ready once `additions` is set and the rest is zero. */
struct entry_reader {
	const struct additions *additions;
	struct addition_walk walk;
	VEC(struct record) entries; /* of the current block */
	size_t position;	    /* of the next; the caller's to advance */
};

/* The entry that comes next, or NULL. It lasts until one of the next block is asked for. */
const struct record *entry_reader_peek(struct entry_reader *reader);
void entry_reader_free(struct entry_reader *reader);
