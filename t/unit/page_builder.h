/* page_builder.h - writes ring-buffer pages as a kernel of any byte order and word size would. */
#pragma once

#include "backend-tracefs/stream/ring_page.h"

enum {
	BUILT_PAGE_SIZE = 4096
};

struct page_builder {
	struct page_layout layout;
	uint8_t bytes[BUILT_PAGE_SIZE];
	size_t end;
};

void store_integer(void *at, uint64_t value, unsigned size, bool is_swapped);
/* A repeatable sequence; the state must not be 0. */
uint32_t next_random(uint64_t *state);

void page_begin(struct page_builder *page, unsigned commit_size, bool is_swapped, uint64_t time);
/* Whether a record of this size fits, with a time entry before it and a loss count after. */
bool page_has_room(const struct page_builder *page, size_t size);
void page_add_record(struct page_builder *page, uint32_t delta, const void *data, size_t size);
void page_add_discarded(struct page_builder *page, uint32_t delta, size_t size);
void page_add_time_extend(struct page_builder *page, uint64_t delta);
void page_add_time_stamp(struct page_builder *page, uint64_t time);
/* `lost` is 0 for no loss, and -1 for a loss that the kernel had no room to count. */
void page_finish(struct page_builder *page, int64_t lost);
