#include "backend-tracefs/offline/input/wire.h"

/* A number is LEB128: seven bits a byte, the lowest first. */
enum {
	BITS = 7,
	MORE = 1 << BITS,
	LONGEST_NUMBER = 10
};

void wire_put(struct strbuf *out, uint64_t number)
{
	uint8_t bytes[LONGEST_NUMBER];
	size_t size = 0;

	for (; number >= MORE; number >>= BITS)
		bytes[size++] = number | MORE;
	bytes[size++] = number;
	strbuf_add(out, bytes, size);
}

void wire_put_signed(struct strbuf *out, int64_t number)
{
	wire_put(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void wire_put_bytes(struct strbuf *out, const void *bytes, size_t size)
{
	wire_put(out, size);
	if (size)
		strbuf_add(out, bytes, size);
}

void wire_put_text(struct strbuf *out, const char *text)
{
	wire_put_bytes(out, text, text ? strlen(text) + 1 : 0);
}

uint64_t wire_take(struct cursor *cursor)
{
	uint64_t number = 0;

	for (int i = 0; i < LONGEST_NUMBER && wire_has_more(cursor); i++) {
		uint8_t byte = *cursor->rest.at++;

		number |= (uint64_t)(byte % MORE) << (BITS * i);
		if (byte < MORE)
			return number;
	}
	cursor->has_failed = true;
	return 0;
}

int64_t wire_take_signed(struct cursor *cursor)
{
	uint64_t folded = wire_take(cursor);

	return folded >> 1 ^ -(folded & 1);
}

uint64_t wire_take_below(struct cursor *cursor, uint64_t limit)
{
	uint64_t number = wire_take(cursor);

	cursor->has_failed |= number >= limit;
	return cursor->has_failed ? 0 : number;
}

size_t wire_take_count(struct cursor *cursor)
{
	return wire_take_below(cursor, span_length(cursor->rest));
}

struct span wire_take_bytes(struct cursor *cursor)
{
	return cursor_bytes(cursor, wire_take(cursor));
}

const char *wire_take_optional_text(struct cursor *cursor)
{
	struct span text = wire_take_bytes(cursor);

	if (span_is_empty(text))
		return NULL;
	cursor->has_failed |= text.end[-1] != '\0';
	return cursor->has_failed ? NULL : text.at;
}

const char *wire_take_text(struct cursor *cursor)
{
	const char *text = wire_take_optional_text(cursor);

	cursor->has_failed |= !text;
	return text ? text : "";
}
