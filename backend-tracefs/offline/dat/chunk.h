/*
 * chunk.h - some of one CPU's pages: read or decompressed, and then split into records.
 *
 * That needs nothing from the pages before them, so any thread can do it, in any order.
 */
#pragma once

#include "backend-tracefs/offline/dat/compression.h"
#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/stream/ring_page.h"
#include "dcore/base/vec.h"

struct decoded_page {
	struct record_batch batch;
	bool is_whole;
};

/* What a chunk is unpacked into. It can serve one chunk after another. */
struct chunk_memory {
	struct strbuf packed;
	uint8_t *bytes;
	size_t capacity;
	VEC(struct record) records;
	VEC(struct decoded_page) pages; /* none if the bytes could not be had */
};

struct chunk {
	const struct input_file *file;
	uint64_t place;	    /* in the file */
	size_t size;	    /* of its pages */
	bool is_compressed; /* and copied to `packed` */
	struct page_layout layout;
	struct chunk_memory memory;
	/* The unpacker's own. */
	bool is_done;
	struct chunk *next;
};

void chunk_unpack(struct chunk *chunk, struct decompressor *decompressor);
void chunk_memory_free(struct chunk_memory *memory);
