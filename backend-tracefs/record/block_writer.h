/*
 * block_writer.h - where a recording's blocks go: a file, a ring in a file, or a stream.
 *
 * Where there is room for only so many, they come in chunks, each of which can be replayed without
 * those before it. What precedes the first chunk is kept for good. Otherwise the oldest blocks give
 * way, always up to the start of a chunk.
 */
#pragma once

#include <zstd.h>

#include "backend-tracefs/offline/dat/dat_format.h"
#include "dcore/base/diag.h"

struct block_writer {
	/* Takes a whole block, and empties the buffer. */
	void (*put)(struct block_writer *writer, struct strbuf *block);
	/* Passes on what it can without waiting. Fails if any write has. */
	int (*flush)(struct block_writer *writer, struct diag *diag);
	void (*free)(struct block_writer *writer);
	bool is_swapped;   /* the numbers in a block's header */
	size_t block_size; /* of entries, unpacked */
	/* The caller's to set, before the first chunk: the bound, and the size to aim for. */
	uint64_t room, chunk_size;

	uint64_t chunk_count;
	uint64_t chunk_used; /* bytes; before the first chunk, all that are written */
	bool is_at_chunk_start;
	bool has_lost_chunk; /* it has outgrown all the room, so the rest of it is not kept either
			      */
	int error;	     /* an errno, if a block could not be packed */
	ZSTD_CCtx *compressor;
};

/* `kind` is an addition_kind. */
void block_writer_add(struct block_writer *writer, uint32_t kind, const void *bytes, size_t size);
void block_writer_begin_chunk(struct block_writer *writer);
/* Takes NULL. */
void block_writer_free(struct block_writer *writer);

/* These two are for the writers themselves. The first appends one zstd frame. */
void block_compress(struct block_writer *writer, const void *bytes, size_t size,
		    struct strbuf *out);
void block_put_header(struct strbuf *out, bool is_swapped, uint32_t kind, uint32_t size,
		      uint64_t packed_size);
