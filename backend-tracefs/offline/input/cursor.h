/* cursor.h - reads binary fields. After one that is not there, every read gives zero or nothing. */
#pragma once

#include "backend-tracefs/offline/input/span.h"
#include "backend-tracefs/stream/byte_order.h"

struct cursor {
	struct span rest;
	bool is_swapped;
	bool has_failed;
};

static inline struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const char *start = cursor->rest.at;

	cursor->has_failed |= size > span_length(cursor->rest);
	if (!cursor->has_failed)
		cursor->rest.at += size;
	return (struct span){ start, cursor->rest.at };
}

/* Of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_integer(struct cursor *cursor, unsigned size)
{
	const char *at = cursor_bytes(cursor, size).at;

	if (cursor->has_failed)
		return 0;
	if (size == 1)
		return (uint8_t)*at;
	return size == 2 ? load_16(at, cursor->is_swapped)
			 : load_long(at, size, cursor->is_swapped);
}

/* Bytes that follow their count. */
static inline struct span cursor_counted(struct cursor *cursor, unsigned count_size)
{
	return cursor_bytes(cursor, cursor_integer(cursor, count_size));
}

/* Without its NUL. */
static inline struct span cursor_string(struct cursor *cursor)
{
	struct span text =
		cursor_bytes(cursor, strnlen(cursor->rest.at, span_length(cursor->rest)));

	cursor_bytes(cursor, 1);
	return text;
}
