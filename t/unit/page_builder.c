#include "t/unit/page_builder.h"

#include "backend-tracefs/stream/byte_order.h"

void store_integer(void *at, uint64_t value, unsigned size, bool is_swapped)
{
	bool is_big = is_swapped != HOST_IS_BIG_ENDIAN;

	for (unsigned i = 0; i < size; i++)
		((uint8_t *)at)[is_big ? size - 1 - i : i] = value >> 8 * i;
}

uint32_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state >> 32;
}

static void add_integer(struct page_builder *page, uint64_t value, unsigned size)
{
	store_integer(page->bytes + page->end, value, size, page->layout.is_swapped);
	page->end += size;
}

static void add_header(struct page_builder *page, uint32_t kind, uint32_t delta)
{
	bool is_big = page->layout.is_swapped != HOST_IS_BIG_ENDIAN;

	delta %= 1U << 27;
	add_integer(page, is_big ? kind << 27 | delta : delta << 5 | kind, 4);
}

void page_begin(struct page_builder *page, unsigned commit_size, bool is_swapped, uint64_t time)
{
	*page = (struct page_builder){ .layout = { BUILT_PAGE_SIZE, commit_size, is_swapped } };
	add_integer(page, time, 8);
	add_integer(page, 0, commit_size);
}

bool page_has_room(const struct page_builder *page, size_t size)
{
	return page->end + size + 32 <= BUILT_PAGE_SIZE;
}

void page_add_record(struct page_builder *page, uint32_t delta, const void *data, size_t size)
{
	size_t words = (size + 3) / 4;

	add_header(page, words <= 28 ? words : 0, delta);
	if (words > 28)
		add_integer(page, words * 4 + 4, 4);
	memcpy(page->bytes + page->end, data, size);
	page->end += words * 4;
}

void page_add_discarded(struct page_builder *page, uint32_t delta, size_t size)
{
	size_t words = (size + 3) / 4;

	add_header(page, 29, delta ? delta : 1);
	add_integer(page, words * 4, 4);
	page->end += words * 4 - 4;
}

void page_add_time_extend(struct page_builder *page, uint64_t delta)
{
	add_header(page, 30, delta);
	add_integer(page, delta >> 27, 4);
}

void page_add_time_stamp(struct page_builder *page, uint64_t time)
{
	add_header(page, 31, time);
	add_integer(page, time >> 27, 4);
}

void page_finish(struct page_builder *page, int64_t lost)
{
	unsigned commit_size = page->layout.commit_size;
	int64_t commit = page->end - 8 - commit_size;

	if (lost)
		commit += INT32_MIN;
	if (lost > 0) {
		commit += 1 << 30;
		add_integer(page, lost, commit_size);
	}
	store_integer(page->bytes + 8, commit, commit_size, page->layout.is_swapped);
}
