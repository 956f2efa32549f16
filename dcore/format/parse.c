/* parse.c - splits a format string into plain text and conversions. */
#include <ctype.h>
#include <string.h>

#include "dcore/format/conversion.h"

enum {
	POINTER_DIGITS = 16 /* the width that ? stands for */
};

static const char *const letters_of_class[] = {
	[CONVERTS_INTEGER] = "diouxXp", [CONVERTS_CHARACTER] = "cC", [CONVERTS_FLOAT] = "eEfgG",
	[CONVERTS_TEXT] = "sS",		[CONVERTS_TIME] = "YT",	     [CONVERTS_ADDRESS] = "aA",
	[CONVERTS_STACK] = "k",		[CONVERTS_WIDE] = "cs",	     [CONVERTS_HOST] = "HI",
	[CONVERTS_PORT] = "P",
};

struct scanner {
	const char *next;
	size_t number; /* of the conversion, from 1 */
	struct loc loc;
	struct diag *diag;
};

static bool accept(struct scanner *scanner, char wanted)
{
	if (*scanner->next != wanted)
		return false;
	scanner->next++;
	return true;
}

/* Up to the next conversion, or the end. */
static const char *scan_plain_text(struct scanner *scanner, struct arena *arena)
{
	STRBUF(text);

	while (*scanner->next && (*scanner->next != '%' || scanner->next[1] == '%')) {
		accept(scanner, '%');
		strbuf_putc(&text, *scanner->next++);
	}
	return arena_strdup(arena, strbuf_text(&text));
}

static void scan_flags(struct scanner *scanner, struct conversion *conversion)
{
	for (char flag; (flag = *scanner->next) && strchr("#0+ '-@", flag); scanner->next++) {
		if (flag == '-')
			conversion->is_left_aligned = true;
		else if (flag == '@')
			conversion->is_aggregated = true;
		else if (!strchr(conversion->flags, flag))
			conversion->flags[strlen(conversion->flags)] = flag;
	}
}

/* A width or a precision. DTrace takes flags after one as well as before, as in %10@d. */
static int scan_field(struct scanner *scanner, struct conversion *conversion, int *field)
{
	if (accept(scanner, '*'))
		*field = FIELD_FROM_ARGUMENT;
	else if (accept(scanner, '?'))
		*field = POINTER_DIGITS;
	while (*field != FIELD_FROM_ARGUMENT && isdigit((unsigned char)*scanner->next)) {
		*field = *field * 10 + (*scanner->next++ - '0');
		if (*field > LARGEST_FIELD)
			return diag_error(scanner->diag, scanner->loc, "D_SYNTAX",
					  "format conversion #%zu has a width or precision over %d",
					  scanner->number, LARGEST_FIELD);
	}
	scan_flags(scanner, conversion);
	return 0;
}

static int scan_letter(struct scanner *scanner, struct conversion *conversion)
{
	/* An argument's type gives its size, so size prefixes say nothing. */
	scanner->next += strspn(scanner->next, "hlLjzt");

	bool is_wide = accept(scanner, 'w');

	conversion->letter = *scanner->next;
	if (!conversion->letter)
		return diag_error(
			scanner->diag, scanner->loc, "D_SYNTAX",
			"the format ends inside conversion #%zu; write %%%% for a %% sign",
			scanner->number);
	scanner->next++;
	for (size_t i = 0; i < COUNT_OF(letters_of_class); i++) {
		conversion->class = i;
		if (is_wide == (i == CONVERTS_WIDE) &&
		    strchr(letters_of_class[i], conversion->letter))
			return 0;
	}
	return diag_error(scanner->diag, scanner->loc, "D_SYNTAX",
			  "format conversion #%zu (%%%c) is not one that D has", scanner->number,
			  conversion->letter);
}

static int scan_conversion(struct scanner *scanner, struct conversion *conversion)
{
	scan_flags(scanner, conversion);
	if (scan_field(scanner, conversion, &conversion->width) < 0)
		return -1;
	if (accept(scanner, '.') && scan_field(scanner, conversion, &conversion->precision) < 0)
		return -1;
	return scan_letter(scanner, conversion);
}

static size_t count_percent_signs(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '%';
	return count;
}

struct format *format_parse(struct arena *arena, const char *text, struct loc loc,
			    struct diag *diag)
{
	struct scanner scanner = { .next = text, .loc = loc, .diag = diag };
	struct format *format = arena_new(arena, struct format);

	format->conversions = arena_array(arena, struct conversion, count_percent_signs(text));
	for (;;) {
		const char *plain = scan_plain_text(&scanner, arena);

		if (!accept(&scanner, '%')) {
			format->suffix = plain;
			return format;
		}

		struct conversion *conversion = &format->conversions[format->count++];

		conversion->prefix = plain;
		scanner.number = format->count;
		if (scan_conversion(&scanner, conversion) < 0)
			return NULL;
		if (conversion->class == CONVERTS_HOST)
			conversion->names = host_names_read(arena, "/etc/hosts");
		if (conversion->class == CONVERTS_PORT)
			conversion->names = port_names_read(arena, "/etc/services");
	}
}
