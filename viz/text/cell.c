#include "viz/text/cell.h"

#include <string.h>
#include <strings.h>

#include "dcore/base/text.h"
#include "viz/text/label.h"

#define DIGITS "0123456789"

/* Some spreadsheets also take the full-width forms of these signs. */
static bool starts_formula(const char *text)
{
	static const char *const signs[] = { "=",      "+",	 "-",	   "@",
					     "\uff1d", "\uff0b", "\uff0d", "\uff20" };

	text += strspn(text, " \"");
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (text_starts_with(text, signs[i]))
			return true;
	return false;
}

/* Such as 007, 1e5, .5, $5, (5), #N/A, true or Sept2. */
static bool looks_like_value(const char *text)
{
	static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";

	text += strspn(text, " ");
	if (*text && strchr(DIGITS "#", *text))
		return true;
	if (*text && strchr(".,$(%", *text) && strpbrk(text, DIGITS) &&
	    !text[strspn(text, DIGITS " .,$()%+-eE")])
		return true;
	for (const char *month = months; *month; month += 3)
		if (!strncasecmp(text, month, 3) && strpbrk(text, DIGITS))
			return true;
	return !strcasecmp(text, "true") || !strcasecmp(text, "false");
}

void cell_add_label(struct strbuf *out, const char *label)
{
	bool is_quoted = strpbrk(label, "\",;" FRAME_SEPARATOR) || *label == ' ' ||
			 text_ends_with(label, " ");

	strbuf_puts(out, is_quoted ? "\"" : "");
	if (*label == '\'' || starts_formula(label) || looks_like_value(label))
		strbuf_putc(out, '\'');
	for (; *label; label++) {
		if (*label == ';' || *label == *FRAME_SEPARATOR)
			strbuf_puts(out, starts_formula(label + 1) ? "\\073" : ";");
		else
			strbuf_repeat(out, *label, *label == '"' ? 2 : 1);
	}
	strbuf_puts(out, is_quoted ? "\"" : "");
}
