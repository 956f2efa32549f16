/*
 * page_tee.h - passes a live source's records on, and also writes them as ring-buffer pages.
 *
 * A record is written only once it has run, so that a chunk's pages cover the same time as its
 * entries.
 */
#pragma once

#include "backend-tracefs/record/block_writer.h"
#include "backend-tracefs/stream/record_source.h"

/* What the tees of one recording share. */
struct page_sink {
	struct block_writer *blocks;
	uint64_t held; /* bytes of records that they have not written yet */
	/* Called between two batches, when all up to `time` has run. */
	void (*between_batches)(struct page_sink *sink, uint64_t time);
};

struct page_tee {
	struct record_source source;
	struct record_source *inner;
	struct page_sink *sink;
	size_t stream;
	const struct record *next, *end; /* of the last batch, not yet in a page */
	struct strbuf pages;		 /* the last is being filled */
	size_t page_size, used;
	size_t held;   /* its share of the sink's */
	uint64_t time; /* of the last record */
	uint64_t lost; /* before the page that is being filled, or the next */
};

void page_tee_init(struct page_tee *tee, struct record_source *inner, struct page_sink *sink,
		   size_t stream);
/* Writes the records up to a time, though the last page is not full. */
void page_tee_flush(struct page_tee *tee, uint64_t time);
void page_tee_free(struct page_tee *tee);
