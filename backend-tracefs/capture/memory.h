/*
 * memory.h - copies memory at a tap, and knows when the copy failed.
 *
 * A fetch that faults leaves old bytes in the record, and nothing says so. Only a string fetch
 * reports a fault, so each read has one at the same address as its witness.
 */
#pragma once

#include "backend-tracefs/capture/place.h"

enum {
	LARGEST_READ = 2048,
	/* No machine has smaller pages, and a read is never longer, so it touches at most two. */
	SMALLEST_PAGE = 4096
};

struct memory_capture;

/* Text is copied up to its NUL or to `size` bytes. */
const struct memory_capture *tap_read(struct tap *tap, struct place place, uint32_t size,
				      bool is_text);
/* Returns false if nothing could be read. */
bool hit_snapshot(const struct hit *hit, const struct memory_capture *memory,
		  struct snapshot *snapshot);
