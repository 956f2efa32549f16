#include "dcore/format/render.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "dcore/base/decimal.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"
#include "dcore/format/conversion.h"

enum {
	LAST_CHARACTER = 0x10ffff,
	REPLACEMENT_CHARACTER = 0xfffd,
};

/* A conversion's field, once any * has its value. */
struct field {
	int width; /* negative to pad on the right */
	int precision;
};

void render_for_terminal(struct renderer *renderer, const char *text, size_t length)
{
	size_t start = 0;

	for (size_t i = 0; i < length; i++) {
		if (text[i] != '\n' && text[i] != '\t')
			continue;
		text_escape(&renderer->out, text + start, i - start);
		strbuf_putc(&renderer->out, text[i]);
		start = i + 1;
	}
	text_escape(&renderer->out, text + start, length - start);
}

static void add_padded(struct renderer *renderer, const char *text, size_t length, bool is_own,
		       struct field field)
{
	if (field.precision > 0)
		length = MIN(length, (size_t)field.precision);

	size_t padding = MAX((size_t)abs(field.width), length) - length;

	if (field.width > 0)
		strbuf_repeat(&renderer->out, ' ', padding);
	if (is_own || !renderer->add_traced)
		strbuf_add(&renderer->out, text, length);
	else
		renderer->add_traced(renderer, text, length);
	if (field.width < 0)
		strbuf_repeat(&renderer->out, ' ', padding);
}

/* As it would be written between `quote`s in C. */
static void add_c_escaped(struct strbuf *out, const char *text, size_t length, char quote)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '\\' || (quote && text[i] == quote))
			strbuf_putc(out, '\\');
		if (text[i])
			text_escape(out, &text[i], 1);
		else
			strbuf_puts(out, "\\0");
	}
}

static void add_text(struct renderer *renderer, const struct datum *value, bool escapes,
		     struct field field)
{
	STRBUF(name);
	STRBUF(escaped);
	const char *text = value->text;
	size_t length;

	if (value->type->kind == TYPE_SYMBOL) {
		datum_spell_frame(&name, renderer->host, value, 0);
		text = strbuf_text(&name);
		length = name.length;
	} else {
		length = strnlen(text, value->size);
	}
	if (escapes) {
		add_c_escaped(&escaped, text, length, '"');
		text = strbuf_text(&escaped);
		length = escaped.length;
	}
	add_padded(renderer, text, length, value->is_own, field);
}

void render_text(struct renderer *renderer, const struct datum *value, int width)
{
	add_text(renderer, value, false, (struct field){ .width = width });
}

static void add_character(struct renderer *renderer, const struct datum *value, bool escapes,
			  struct field field)
{
	STRBUF(text);
	char byte = (char)value->integer;

	if (escapes)
		add_c_escaped(&text, &byte, 1, '\0');
	else
		strbuf_putc(&text, byte);
	add_padded(renderer, text.bytes, text.length, value->is_own, field);
}

static void add_utf8(struct strbuf *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };

	if (code > LAST_CHARACTER)
		code = REPLACEMENT_CHARACTER;

	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	strbuf_putc(out, (char)(leads[following] | code >> 6 * following));
	while (following--)
		strbuf_putc(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

static void add_wide(struct renderer *renderer, const struct datum *value, struct field field)
{
	STRBUF(text);

	if (type_is_scalar(value->type))
		add_utf8(&text, value->integer);
	for (size_t i = 0; i < value->size / sizeof(uint32_t); i++) {
		uint32_t code = ((const uint32_t *)value->bytes)[i];

		if (!code)
			break;
		add_utf8(&text, code);
	}
	add_padded(renderer, strbuf_text(&text), text.length, value->is_own, field);
}

static void add_frames(struct renderer *renderer, const struct datum *stack, int indent)
{
	STRBUF(name);

	strbuf_putc(&renderer->out, '\n');
	for (size_t i = 0; i < stack->stack->depth; i++) {
		strbuf_truncate(&name, 0);
		datum_spell_frame(&name, renderer->host, stack, i);
		strbuf_repeat(&renderer->out, ' ', indent);
		add_padded(renderer, strbuf_text(&name), name.length, false, (struct field){ 0 });
		strbuf_putc(&renderer->out, '\n');
	}
}

void render_stack(struct renderer *renderer, const struct datum *stack)
{
	add_frames(renderer, stack, MIN(renderer->options->stackindent, LARGEST_FIELD));
}

static void add_address(struct renderer *renderer, const struct datum *value, bool is_user,
			struct field field)
{
	STRBUF(name);

	if (value->type->kind == TYPE_SYMBOL)
		datum_spell_frame(&name, renderer->host, value, 0);
	else if (is_user) /* a plain key, which does not say whose address it was */
		strbuf_printf(&name, "0x%" PRIx64, value->integer);
	else
		address_spell(&name, renderer->host, 0, value->integer, SYMBOL_ADDRESS);
	add_padded(renderer, strbuf_text(&name), name.length, false, field);
}

static void add_time(struct renderer *renderer, int64_t nanoseconds, bool is_rfc822,
		     struct field field)
{
	time_t seconds = nanoseconds / (int64_t)SECOND;
	struct tm local;
	char text[128];

	localtime_r(&seconds, &local);

	size_t length = strftime(text, sizeof(text),
				 is_rfc822 ? "%a, %d %b %Y %T %Z" : "%Y %b %e %T", &local);

	add_padded(renderer, text, length, true, field);
}

static void add_host(struct renderer *renderer, const struct conversion *conversion,
		     const struct datum *value, struct field field)
{
	autofree char *address = xstrndup(value->text, value->size);
	const char *text = host_name_of(conversion->names, address) ?: address;

	add_padded(renderer, text, strlen(text), false, field);
}

static void add_port(struct renderer *renderer, const struct conversion *conversion,
		     const struct datum *value, struct field field)
{
	/* A port that has been kept in a short is not negative. */
	int64_t port =
		value->type->size == sizeof(uint16_t) ? (uint16_t)value->integer : value->integer;
	autofree char *number = xasprintf("%" PRId64, port);
	const char *text = port_name_of(conversion->names, port) ?: number;

	add_padded(renderer, text, strlen(text), false, field);
}

/* C's spelling of the conversion, with a * for the width and one for the precision. */
static void spell_for_c(char *spelling, const char *flags, const char *size, char letter)
{
	char *end = stpcpy(stpcpy(stpcpy(stpcpy(spelling, "%"), flags), "*.*"), size);

	end[0] = letter;
	end[1] = '\0';
}

/* C's printf takes several times as long over this. */
static void add_plain_hex(struct renderer *renderer, uint64_t bits, int width)
{
	char text[2 * sizeof(bits)], *end = text + sizeof(text), *start = end;

	do {
		*--start = "0123456789abcdef"[bits % 16];
		bits /= 16;
	} while (bits);
	add_padded(renderer, start, end - start, true, (struct field){ .width = width });
}

static void add_integer(struct renderer *renderer, const struct conversion *conversion,
			const struct datum *value, struct field field)
{
	char letter = conversion->letter, spelling[16];

	if (letter == 'p')
		letter = 'x';
	if (letter == 'd' && !value->type->is_signed)
		letter = 'u';

	long long number =
		scalar_narrow(value->integer, value->type->size, letter == 'd' || letter == 'i');
	bool is_plain = !*conversion->flags && !field.precision;

	if (is_plain && (letter == 'd' || letter == 'u')) {
		decimal_add(&renderer->out, number, letter == 'd', field.width);
	} else if (is_plain && letter == 'x') {
		add_plain_hex(renderer, number, field.width);
	} else {
		spell_for_c(spelling, conversion->flags, "ll", letter);
		strbuf_printf(&renderer->out, spelling, field.width, field.precision ?: -1, number);
	}
}

static long double float_value(const struct datum *value)
{
	union {
		float single;
		double twice;
		long double extended;
	} number = { .extended = 0 };

	memcpy(&number, value->bytes, MIN(value->size, sizeof(number)));
	if (value->size == sizeof(float))
		return number.single;
	return value->size == sizeof(double) ? number.twice : number.extended;
}

static void add_float(struct strbuf *out, const struct conversion *conversion,
		      const struct datum *value, struct field field)
{
	char spelling[16];

	spell_for_c(spelling, conversion->flags, "L", conversion->letter);
	strbuf_printf(out, spelling, field.width, field.precision ?: -1, float_value(value));
}

static void convert(struct renderer *renderer, const struct conversion *conversion,
		    const struct datum *value, struct field field)
{
	switch (conversion->class) {
	case CONVERTS_INTEGER:
		add_integer(renderer, conversion, value, field);
		break;
	case CONVERTS_CHARACTER:
		add_character(renderer, value, conversion->letter == 'C', field);
		break;
	case CONVERTS_FLOAT:
		add_float(&renderer->out, conversion, value, field);
		break;
	case CONVERTS_TEXT:
		add_text(renderer, value, conversion->letter == 'S', field);
		break;
	case CONVERTS_WIDE:
		add_wide(renderer, value, field);
		break;
	case CONVERTS_TIME:
		add_time(renderer, value->integer, conversion->letter == 'T', field);
		break;
	case CONVERTS_ADDRESS:
		add_address(renderer, value, conversion->letter == 'A', field);
		break;
	case CONVERTS_HOST:
		add_host(renderer, conversion, value, field);
		break;
	case CONVERTS_PORT:
		add_port(renderer, conversion, value, field);
		break;
	case CONVERTS_STACK:
		if (field.width)
			add_frames(renderer, value, abs(field.width));
		else
			render_stack(renderer, value);
		break;
	}
}

static int take_field(int written, const struct datum **values)
{
	if (written != FIELD_FROM_ARGUMENT)
		return written;

	int64_t given = (*values)++->integer;

	return MAX(-LARGEST_FIELD, MIN(given, LARGEST_FIELD));
}

void render_row(struct renderer *renderer, const struct format *format, const struct datum *keys,
		const struct datum *aggregated, size_t aggregated_count)
{
	for (size_t i = 0, column = 0; i < format->count; i++) {
		const struct conversion *conversion = &format->conversions[i];
		struct field field;

		field.width = take_field(conversion->width, &keys);
		field.precision = take_field(conversion->precision, &keys);
		if (conversion->is_left_aligned)
			field.width = -abs(field.width);
		strbuf_puts(&renderer->out, conversion->prefix);
		if (!conversion->is_aggregated) {
			convert(renderer, conversion, keys++, field);
			continue;
		}
		if (aggregated[column].type->kind == TYPE_STRING)
			strbuf_puts(&renderer->out, aggregated[column].text);
		else
			convert(renderer, conversion, &aggregated[column], field);
		/* Conversions past the last aggregation repeat it. */
		column += column + 1 < aggregated_count;
	}
	strbuf_puts(&renderer->out, format->suffix);
}

void render_format(struct renderer *renderer, const struct format *format,
		   const struct datum *values)
{
	render_row(renderer, format, values, values, 0);
}
