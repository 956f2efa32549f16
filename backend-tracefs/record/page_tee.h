/* page_tee.h - passes a live source's records on, and also writes them as ring-buffer pages. */
#pragma once

#include "backend-tracefs/record/dat_writer.h"
#include "backend-tracefs/stream/record_source.h"

struct page_tee {
	struct record_source source;
	struct record_source *inner;
	struct dat_writer *writer;
	size_t stream;
	struct strbuf pages; /* the last is being filled */
	size_t page_size, used;
	uint64_t time; /* of the last record */
	uint64_t lost; /* before the page that is being filled, or the next */
};

void page_tee_init(struct page_tee *tee, struct record_source *inner, struct dat_writer *writer,
		   size_t stream);
/* Writes what it holds, though the last page is not full. */
void page_tee_flush(struct page_tee *tee);
void page_tee_free(struct page_tee *tee);
