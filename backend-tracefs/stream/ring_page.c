/*
 * ring_page.c - nothing in a page is trusted, since it may come from a file.
 *
 * That rules out libtraceevent's kbuffer, which in 1.7.1 believes a page's length and crashes if it
 * is too great. It also takes 31 ns for a 64-byte record, where this takes 2.4.
 */
#include "backend-tracefs/stream/ring_page.h"

#include "backend-tracefs/stream/byte_order.h"
#include "backend-tracefs/stream/ring_format.h"

enum {
	STAMP_BITS = DELTA_BITS + 32,
	PREFETCH_DISTANCE = 4096,
};

size_t ring_page_capacity(const struct page_layout *layout)
{
	return layout->page_size / (2 * WORD);
}

/* An absolute time lacks its top bits, which are those of the time before, or one more. */
static uint64_t complete_stamp(uint64_t stamp, uint64_t previous)
{
	uint64_t top = previous >> STAMP_BITS << STAMP_BITS;

	if (!top)
		return stamp;
	stamp |= top;
	return stamp < previous ? stamp + (UINT64_C(1) << STAMP_BITS) : stamp;
}

/* Inlined, so that each byte order gets a loop of its own. */
static ALWAYS_INLINE bool decode_entries(const uint8_t *at, size_t left, uint64_t time,
					 bool is_swapped, struct record *records, size_t *count)
{
	bool kind_leads = is_swapped != HOST_IS_BIG_ENDIAN;
	struct record *out = records;

	while (left >= WORD) {
		uint32_t header = load_32(at, is_swapped);
		uint32_t kind = kind_leads ? header >> DELTA_BITS : header % (1U << KIND_BITS);
		uint32_t delta = kind_leads ? header % (1U << DELTA_BITS) : header >> KIND_BITS;
		uint64_t length = WORD + kind * WORD;

		if (__builtin_expect(kind != RING_LARGE && kind <= RING_LONGEST_SMALL, 1)) {
			if (length > left)
				break;
			/* An entry's place depends on the last, so each miss would stall. */
			__builtin_prefetch(at + PREFETCH_DISTANCE);
			time += delta;
			*out++ = (struct record){ time, at + WORD, length - WORD };
		} else if (kind == RING_PADDING && !delta) {
			length = left;
		} else if (left < 2 * WORD) {
			break;
		} else if (kind >= RING_TIME_EXTEND) {
			uint64_t high = load_32(at + WORD, is_swapped);
			uint64_t wide = high << DELTA_BITS | delta;

			time = kind == RING_TIME_STAMP ? complete_stamp(wide, time) : time + wide;
			length = 2 * WORD;
		} else {
			length = ((uint64_t)load_32(at + WORD, is_swapped) + 2 * WORD - 1) & -WORD;
			if (length < 2 * WORD || length > left)
				break;
			time += delta;
			if (kind == RING_LARGE)
				*out++ = (struct record){ time, at + 2 * WORD, length - 2 * WORD };
		}
		at += length;
		left -= length;
	}
	*count = out - records;
	return left == 0;
}

bool ring_page_decode(const struct page_layout *layout, const uint8_t *page, struct record *records,
		      struct record_batch *batch)
{
	size_t header_size = TIMESTAMP_SIZE + layout->commit_size;
	bool is_swapped = layout->is_swapped;

	*batch = (struct record_batch){ .records = records };
	if (layout->page_size < header_size)
		return false;

	/* The kernel adds the flags as an int, which fills the top half of a 64-bit word. */
	uint32_t commit = load_long(page + TIMESTAMP_SIZE, layout->commit_size, is_swapped);
	size_t used = commit & ~(MISSED_EVENTS | MISSED_COUNT_STORED);
	size_t room = layout->page_size - header_size;
	uint64_t time = load_64(page, is_swapped);
	const uint8_t *entries = page + header_size;
	bool has_count = (commit & MISSED_EVENTS) && (commit & MISSED_COUNT_STORED);

	if (used + (has_count ? layout->commit_size : 0) > room)
		return false;
	batch->follows_loss = commit & MISSED_EVENTS;
	if (has_count)
		batch->lost = load_long(entries + used, layout->commit_size, is_swapped);
	return is_swapped ? decode_entries(entries, used, time, true, records, &batch->count)
			  : decode_entries(entries, used, time, false, records, &batch->count);
}
