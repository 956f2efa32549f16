/*
 * wire.h - the encoding of numbers, bytes and texts in the sections that --record adds to a
 * trace.dat. Numbers are LEB128, so it has no byte order.
 */
#pragma once

#include "backend-tracefs/offline/input/cursor.h"
#include "dcore/base/strbuf.h"

void wire_put(struct strbuf *out, uint64_t number);
void wire_put_signed(struct strbuf *out, int64_t number);
void wire_put_bytes(struct strbuf *out, const void *bytes, size_t size);
/* Takes NULL. */
void wire_put_text(struct strbuf *out, const char *text);

/* As with any cursor, a read that fails gives zero or nothing. */
uint64_t wire_take(struct cursor *cursor);
int64_t wire_take_signed(struct cursor *cursor);
/* Fails unless the number is below the limit. */
uint64_t wire_take_below(struct cursor *cursor, uint64_t limit);
/* How many items follow. Each takes a byte at least, so the number is safe to allocate by. */
size_t wire_take_count(struct cursor *cursor);
struct span wire_take_bytes(struct cursor *cursor);
/* These two point into the cursor's bytes. The first may give NULL; the second fails for that. */
const char *wire_take_optional_text(struct cursor *cursor);
const char *wire_take_text(struct cursor *cursor);

static inline struct cursor wire_cursor(const void *bytes, size_t size)
{
	return (struct cursor){ .rest = { bytes, (const char *)bytes + size } };
}

static inline bool wire_has_more(const struct cursor *cursor)
{
	return !cursor->has_failed && !span_is_empty(cursor->rest);
}
