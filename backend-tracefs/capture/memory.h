/*
 * memory.h - copies memory at a tap, and knows when the copy failed.
 *
 * A fetch that faults leaves old bytes in the record, and nothing says so. Only a string fetch
 * reports a fault, so each read has one at the same address as its witness.
 *
 * The witness of a text is also its value, unless it is too long for a record. For that case its
 * start is copied too, a word at a time, which costs far more than the witness. Where a filter can
 * see the text, that copy can be a part of its own that is made only for a long one.
 */
#pragma once

#include "backend-tracefs/capture/place.h"

enum {
	LARGEST_READ = 2048,
	/* No machine has smaller pages, and a read is never longer, so it touches at most two. */
	SMALLEST_PAGE = 4096
};

struct memory_capture;

/* Says that a tracepoint's field points to such text. Call it before any read. */
void tap_expect_short_text(struct tap *tap, const char *field);
/* What the hits must pass to get a PART_LONG_TEXT. `filter` is that of all parts, or NULL. */
const char *long_text_filter(const struct tap *tap, const char *filter);

/* Text is copied up to its NUL or to `size` bytes. */
const struct memory_capture *tap_read(struct tap *tap, struct place place, uint32_t size,
				      bool is_text);
/* Returns false if nothing could be read. */
bool hit_snapshot(const struct hit *hit, const struct memory_capture *memory,
		  struct snapshot *snapshot);
