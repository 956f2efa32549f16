/*
 * binary_printf.c - the kernel packs each number at a multiple of its size, or of 4 if that is
 * less, and copies strings in line. A %p that has to read through its pointer, such as %pI4, is
 * formatted at once and stored as a string too.
 */
#include "backend-tracefs/offline/dat/binary_printf.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

enum {
	MAX_WIDTH = 512
};

struct reading {
	struct span format;
	struct cursor arguments;
	const char *start; /* of the arguments */
	unsigned long_size;
};

struct directive {
	char flags[8];
	int width, precision; /* the precision is negative if there is none */
	unsigned size;
	char conversion;
};

static uint64_t unpack(struct reading *in, unsigned size)
{
	size_t used = in->arguments.rest.at - in->start;

	cursor_bytes(&in->arguments, roundup(used, MIN(size, 4)) - used);
	return cursor_integer(&in->arguments, size);
}

static int take_width(struct reading *in)
{
	uint64_t digits = 0;

	if (span_take(&in->format, "*")) {
		int32_t given = unpack(in, 4);

		return MAX(MIN(given, MAX_WIDTH), -MAX_WIDTH);
	}
	span_take_digits(&in->format, 10, &digits);
	return MIN(digits, MAX_WIDTH);
}

static unsigned take_size(struct reading *in)
{
	struct span *format = &in->format;

	if (span_take(format, "hh"))
		return 1;
	if (span_take(format, "h"))
		return 2;
	if (span_take(format, "ll") || span_take(format, "L"))
		return 8;
	if (span_take(format, "l") || span_take(format, "z") || span_take(format, "Z") ||
	    span_take(format, "t"))
		return in->long_size;
	return 4;
}

static struct directive take_directive(struct reading *in)
{
	struct directive directive = { 0 };
	size_t flag_count = strspn(in->format.at, "-+ #0");

	memcpy(directive.flags, in->format.at, MIN(flag_count, sizeof(directive.flags) - 1));
	in->format.at += flag_count;
	directive.width = take_width(in);
	directive.precision = span_take(&in->format, ".") ? take_width(in) : -1;
	directive.size = take_size(in);
	if (!span_is_empty(in->format))
		directive.conversion = *in->format.at++;
	return directive;
}

static void print_text(struct strbuf *out, const struct directive *directive, struct span text)
{
	int width = strchr(directive->flags, '-') ? -abs(directive->width) : directive->width;
	size_t length = MIN(span_length(text), (size_t)directive->precision);

	strbuf_printf(out, "%*.*s", width, (int)length, text.at);
}

static void print_integer(struct strbuf *out, const struct directive *directive, uint64_t value)
{
	autofree char *format = xasprintf("%%%s*.*ll%c", directive->flags, directive->conversion);
	unsigned spare_bits = 64 - 8 * directive->size;

	if (strchr("di", directive->conversion))
		value = (int64_t)(value << spare_bits) >> spare_bits;
	strbuf_printf(out, format, directive->width, directive->precision,
		      (unsigned long long)value);
}

static void print_pointer(struct strbuf *out, const struct directive *directive, struct reading *in)
{
	char extension = *in->format.at;

	while (isalnum((unsigned char)*in->format.at))
		in->format.at++;
	if (isalnum((unsigned char)extension) && !strchr("SsFfxKe", extension))
		print_text(out, directive, cursor_string(&in->arguments));
	else
		strbuf_printf(out, "0x%" PRIx64, unpack(in, in->long_size));
}

static bool print_directive(struct strbuf *out, struct reading *in)
{
	struct directive directive = take_directive(in);
	char byte;

	switch (directive.conversion) {
	case '%':
		strbuf_putc(out, '%');
		break;
	case 'c':
		byte = unpack(in, 1);
		print_text(out, &directive, (struct span){ &byte, &byte + 1 });
		break;
	case 's':
		print_text(out, &directive, cursor_string(&in->arguments));
		break;
	case 'p':
		print_pointer(out, &directive, in);
		break;
	default:
		if (!directive.conversion || !strchr("diuxXo", directive.conversion))
			return false;
		print_integer(out, &directive, unpack(in, directive.size));
	}
	return !in->arguments.has_failed;
}

void binary_printf(struct strbuf *out, const char *format, struct cursor arguments,
		   unsigned long_size)
{
	struct reading in = { span_of(format), arguments, arguments.rest.at, long_size };

	while (!span_is_empty(in.format)) {
		struct span literal = span_take_until(&in.format, '%');

		strbuf_add(out, literal.at, span_length(literal));

		size_t length = out->length;

		if (literal.end < in.format.end && !print_directive(out, &in)) {
			strbuf_truncate(out, length);
			strbuf_puts(out, "[unreadable arguments]");
			return;
		}
	}
}
