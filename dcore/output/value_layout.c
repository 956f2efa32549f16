/* value_layout.c - the default text of traced values, keys and memory. */
#include <string.h>
#include <sys/param.h>

#include "dcore/base/decimal.h"
#include "dcore/base/text.h"
#include "dcore/output/layout.h"

enum {
	BYTES_PER_LINE = 16,
};

static void add_memory_line(struct strbuf *out, const uint8_t *bytes, size_t offset, size_t count)
{
	strbuf_printf(out, "%10zx:", offset);
	for (size_t i = 0; i < count; i++)
		strbuf_printf(out, " %02x", bytes[offset + i]);
	strbuf_repeat(out, ' ', 3 * (BYTES_PER_LINE - count) + 2);
	for (size_t i = 0; i < count; i++)
		strbuf_putc(out,
			    text_is_printable(bytes[offset + i]) ? (char)bytes[offset + i] : '.');
	strbuf_putc(out, '\n');
}

void layout_memory(struct strbuf *out, const uint8_t *bytes, size_t size)
{
	strbuf_printf(out, "\n%11s", "");
	for (int i = 0; i < BYTES_PER_LINE; i++)
		strbuf_printf(out, "%3x", i);
	strbuf_puts(out, "  0123456789abcdef\n");
	for (size_t offset = 0; offset < size; offset += BYTES_PER_LINE)
		add_memory_line(out, bytes, offset, MIN(size - offset, BYTES_PER_LINE));
}

/* An array or a struct is text if it is printable up to a NUL, and holds nothing after that. Only a
 * char array may have more than one NUL, since in others they may be small numbers. */
static bool is_text(const struct datum *value)
{
	if (value->type->kind == TYPE_STRING || type_is_byte_array(value->type))
		return datum_is_text(value);

	size_t length = strnlen(value->text, value->size);

	for (size_t i = 0; i < value->size; i++) {
		uint8_t byte = value->bytes[i];

		if (byte && (i > length || !(text_is_printable(byte) || strchr("\t\n\r", byte))))
			return false;
	}
	return type_is_char_array(value->type) || (length && length + 1 >= value->size);
}

/* rawbytes shows a string with all the room that strsize gives it. */
static void add_raw_bytes(struct renderer *renderer, const struct datum *value)
{
	size_t size = value->type->kind == TYPE_STRING ? (size_t)renderer->options->strsize : 0;
	autofree uint8_t *padded = xcalloc(1, MAX(size, value->size) + 1);

	memcpy(padded, value->bytes, value->size);
	layout_memory(&renderer->out, padded, MAX(size, value->size));
}

/* A `width` of 0 prints text bare. */
static void add_non_scalar(struct renderer *renderer, const struct datum *value, int width)
{
	if (value->type->kind == TYPE_SYMBOL) {
		strbuf_puts(&renderer->out, "  ");
		render_text(renderer, value, -KEY_TEXT_WIDTH);
	} else if (type_has_frames(value->type)) {
		render_stack(renderer, value);
	} else if (is_text(value) && !renderer->options->rawbytes) {
		strbuf_puts(&renderer->out, width ? "  " : "");
		render_text(renderer, value, -width);
	} else {
		add_raw_bytes(renderer, value);
	}
}

int layout_trace_digits(size_t size)
{
	static const int digits_by_size[] = { [1] = 3, [2] = 5, [4] = 10, [8] = 19 };

	return digits_by_size[size];
}

int layout_key_digits(size_t size)
{
	static const int digits_by_size[] = { [1] = 3, [2] = 5, [4] = 8, [8] = 16 };

	return digits_by_size[size];
}

void layout_trace(struct renderer *renderer, const struct datum *value)
{
	bool quiet = renderer->options->quiet;

	if (!type_is_scalar(value->type)) {
		add_non_scalar(renderer, value, quiet ? 0 : TRACED_TEXT_WIDTH);
		return;
	}

	int width = quiet ? 0 : layout_trace_digits(value->type->size);

	strbuf_puts(&renderer->out, quiet ? "" : " ");
	decimal_add(&renderer->out, value->integer, value->type->is_signed, width);
}

void layout_key(struct renderer *renderer, const struct datum *key)
{
	size_t size = key->type->size;

	if (!type_is_scalar(key->type)) {
		add_non_scalar(renderer, key, KEY_TEXT_WIDTH);
		return;
	}
	strbuf_putc(&renderer->out, ' ');
	/* DTrace goes by a key's size alone: the small ones are unsigned, and the others signed. */
	decimal_add(&renderer->out, scalar_narrow(key->integer, size, size >= sizeof(int32_t)),
		    true, layout_key_digits(size));
}
