#include "backend-tracefs/offline/input/format_check.h"

#include <ctype.h>

#include "dcore/base/strbuf.h"

static bool take_labelled_number(struct span *text, const char *label, const char *end)
{
	uint64_t number;

	return span_take(text, label) && span_take_digits(text, 10, &number) &&
	       number <= UINT16_MAX && span_take(text, end);
}

/* What follows a "[": nothing, or a constant such as "sizeof(struct sockaddr_in6) + 1". */
static bool take_dimension(struct span *text)
{
	for (; !span_is_empty(*text) && *text->at != ']'; text->at++)
		if (!isalnum((unsigned char)*text->at) &&
		    !(*text->at && strchr("_ ()+-*/<>", *text->at)))
			return false;
	return span_take(text, "]");
}

/* Such as "const char * name", "u8 address[6]" or "__data_loc char[] name". */
static bool take_declaration(struct span *text)
{
	bool is_dynamic =
		span_starts_with(*text, "__data_loc ") || span_starts_with(*text, "__rel_loc ");
	int words = 0;

	do {
		if (span_starts_with(*text, "__attribute__") || span_is_empty(span_take_word(text)))
			return false;
		words++;
		while (span_take(text, " ") || span_take(text, "*"))
			continue;
		if (is_dynamic && words > 1 && span_take(text, "[] "))
			return !span_is_empty(span_take_word(text));
	} while (!span_starts_with(*text, "[") && !span_starts_with(*text, ";"));
	return words > 1 && !strchr(" *", text->at[-1]) &&
	       (!span_take(text, "[") || take_dimension(text));
}

static bool take_field(struct span *text)
{
	return span_take(text, "\tfield:") && take_declaration(text) &&
	       take_labelled_number(text, ";\toffset:", ";") &&
	       take_labelled_number(text, "\tsize:", ";") &&
	       (span_take(text, "\n") || take_labelled_number(text, "\tsigned:", ";\n"));
}

static bool is_at_end(struct span text)
{
	return span_is_empty(text) || span_starts_with(text, "\nprint fmt:");
}

static bool is_well_formed(struct span text)
{
	if (!span_take(&text, "name: ") || span_is_empty(span_take_word(&text)) ||
	    !take_labelled_number(&text, "\nID: ", "\nformat:\n"))
		return false;
	do {
		if (!take_field(&text))
			return false;
	} while (!span_take(&text, "\n"));
	while (!is_at_end(text))
		if (!take_field(&text))
			return false;
	return true;
}

/* Some kernels mark user pointers with an attribute, which the library also mishandles. */
char *format_make_safe(struct span text)
{
	STRBUF(safe);

	for (struct span rest; span_find_after(text, " __attribute__((", &rest); text = rest) {
		strbuf_add(&safe, text.at, rest.at - strlen(" __attribute__((") - text.at);
		while (!span_is_empty(rest) && !strchr(" ;\n", *rest.at))
			rest.at++;
	}
	strbuf_add(&safe, text.at, span_length(text));
	return is_well_formed(span_of(strbuf_text(&safe))) ? strbuf_take(&safe) : NULL;
}
