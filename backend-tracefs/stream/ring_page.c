/*
 * ring_page.c - a page is a timestamp, a word with its length and loss flags, and entries.
 *
 * An entry begins with 5 bits of kind and 27 bits of time since the entry before. Kinds 1 to 28
 * are records of that many 4-byte words; every other kind has a second word. Nothing in a page is
 * trusted, since it may come from a file.
 */
#include "backend-tracefs/stream/ring_page.h"

#include "backend-tracefs/stream/byte_order.h"

enum entry_kind {
	ENTRY_LARGE = 0, /* the second word is the length, itself included */
	ENTRY_LONGEST_SMALL = 28,
	ENTRY_PADDING = 29, /* a discarded record, or with no time the rest of the page */
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

enum {
	WORD = 4,
	KIND_BITS = 5,
	DELTA_BITS = 27,
	STAMP_BITS = DELTA_BITS + 32,
	TIMESTAMP_SIZE = 8,
	PREFETCH_DISTANCE = 4096,
};

#define MISSED_EVENTS (UINT32_C(1) << 31)
#define MISSED_COUNT_STORED (UINT32_C(1) << 30)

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

		if (__builtin_expect(kind != ENTRY_LARGE && kind <= ENTRY_LONGEST_SMALL, 1)) {
			if (length > left)
				break;
			/* Each entry's place depends on the one before, so every miss is waited
			 * for. */
			__builtin_prefetch(at + PREFETCH_DISTANCE);
			time += delta;
			*out++ = (struct record){ time, at + WORD, length - WORD };
		} else if (kind == ENTRY_PADDING && !delta) {
			length = left;
		} else if (left < 2 * WORD) {
			break;
		} else if (kind >= ENTRY_TIME_EXTEND) {
			uint64_t high = load_32(at + WORD, is_swapped);
			uint64_t wide = high << DELTA_BITS | delta;

			time = kind == ENTRY_TIME_STAMP ? complete_stamp(wide, time) : time + wide;
			length = 2 * WORD;
		} else {
			length = ((uint64_t)load_32(at + WORD, is_swapped) + 2 * WORD - 1) & -WORD;
			if (length < 2 * WORD || length > left)
				break;
			time += delta;
			if (kind == ENTRY_LARGE)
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
