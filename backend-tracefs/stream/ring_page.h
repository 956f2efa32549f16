/* ring_page.h - decodes one page of the kernel's ring buffer, live or from a file. */
#pragma once

#include "backend-tracefs/stream/record_source.h"

struct page_layout {
	uint32_t page_size;
	unsigned commit_size; /* of the page header's second field: 4 or 8 */
	bool is_swapped;
};

/* How many records a page can hold. */
size_t ring_page_capacity(const struct page_layout *layout);

/*
 * Fills `records`, which then point into the page, and `batch`. Returns false if the page is
 * damaged; the batch then has the records that came before the damage.
 */
bool ring_page_decode(const struct page_layout *layout, const uint8_t *page, struct record *records,
		      struct record_batch *batch);
