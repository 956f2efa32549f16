/*
 * file_ring.h - keeps the newest chunks of a recording in a bounded stretch at the end of a file.
 *
 * Nothing is ever moved. A jump before the ring leads to its oldest chunk, and another from its end
 * back to its start. The writes are so ordered that the file can be replayed at any moment.
 */
#pragma once

#include "backend-tracefs/record/output_file.h"
#include "dcore/base/vec.h"

struct file_ring {
	struct output_file *file;
	uint64_t start, limit;
	uint64_t position;    /* of the next block */
	VEC(uint64_t) chunks; /* where each begins, oldest first */
};

/* It takes the rest of the file, up to the limit. */
void file_ring_init(struct file_ring *ring, struct output_file *file, uint64_t limit);
/* For a copy of the original's file. */
void file_ring_copy(struct file_ring *ring, struct output_file *file,
		    const struct file_ring *original);
/* Empties the buffer. False if the block's own chunk has had to give way. */
bool file_ring_put(struct file_ring *ring, struct strbuf *block, bool starts_chunk);
/* Writes the last block. */
void file_ring_finish(struct file_ring *ring);
void file_ring_free(struct file_ring *ring);
