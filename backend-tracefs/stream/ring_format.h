/*
 * ring_format.h - a page of the kernel's ring buffer is a timestamp, a long with its length and
 * loss flags, and entries.
 *
 * An entry begins with 5 bits of kind and 27 bits of time since the entry before. Kinds 1 to 28
 * are records of that many 4-byte words; every other kind has a second word.
 */
#pragma once

#include <stdint.h>

enum ring_entry_kind {
	RING_LARGE = 0, /* the second word is the length, itself included */
	RING_LONGEST_SMALL = 28,
	RING_PADDING = 29, /* a discarded record, or with no time the rest of the page */
	RING_TIME_EXTEND = 30,
	RING_TIME_STAMP = 31,
};

enum {
	WORD = 4,
	KIND_BITS = 5,
	DELTA_BITS = 27,
	TIMESTAMP_SIZE = 8,
};

#define MISSED_EVENTS (UINT32_C(1) << 31)
#define MISSED_COUNT_STORED (UINT32_C(1) << 30) /* after the entries */
