#include "dcore/base/diag.h"

#include <errno.h>
#include <string.h>

#include "dcore/base/text.h"

enum {
	CONTEXT_BYTES = 72, /* of a long line, shown on each side of the caret */
};

static size_t count_characters(const char *from, const char *to)
{
	size_t count = 0;

	for (; from < to; from++)
		count += !text_continues_character(*from);
	return count;
}

static void add_source_text(struct strbuf *out, const char *from, const char *to)
{
	autofree char *text = xstrndup(from, to - from);

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	text_escape(out, text, strlen(text));
}

static void add_caret(struct strbuf *out, struct loc loc)
{
	const char *start = loc.line_start;
	const char *end = start + strcspn(start, "\r\n");
	const char *caret = end - start < loc.column ? end : start + loc.column - 1;
	STRBUF(before);

	if (caret - start > CONTEXT_BYTES) {
		strbuf_puts(&before, "...");
		for (start = caret - CONTEXT_BYTES;
		     start < caret && text_continues_character(*start);)
			start++;
	}
	if (end - caret > CONTEXT_BYTES)
		for (end = caret + CONTEXT_BYTES; text_continues_character(*end);)
			end++;
	add_source_text(&before, start, caret);

	const char *shown = strbuf_text(&before);

	strbuf_printf(out, "    %s", shown);
	add_source_text(out, caret, end);
	strbuf_printf(out, "\n    %*s^\n", (int)count_characters(shown, shown + before.length), "");
}

PRINTF_LIKE(4, 0)
static void add_message(struct diag *diag, struct loc loc, const char *label, const char *format,
			va_list arguments)
{
	autofree char *message = xvasprintf(format, arguments);

	if (loc.line_start) {
		size_t before = strnlen(loc.line_start, loc.column - 1);

		text_escape(&diag->text, loc.file, strlen(loc.file));
		strbuf_printf(&diag->text, ":%d:%zu: ", loc.line,
			      count_characters(loc.line_start, loc.line_start + before) + 1);
	}
	strbuf_puts(&diag->text, label);
	text_escape(&diag->text, message, strlen(message));
	strbuf_putc(&diag->text, '\n');
	if (loc.line_start)
		add_caret(&diag->text, loc);
}

void diag_verror(struct diag *diag, struct loc loc, const char *tag, const char *format,
		 va_list arguments)
{
	if (diag->errors++)
		return;

	autofree char *label = tag ? xasprintf("[%s] ", tag) : xstrdup("");

	diag->tag = tag;
	add_message(diag, loc, label, format, arguments);
}

int diag_error(struct diag *diag, struct loc loc, const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	diag_verror(diag, loc, tag, format, arguments);
	va_end(arguments);
	return -1;
}

int diag_fail(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	diag_verror(diag, NO_LOC, NULL, format, arguments);
	va_end(arguments);
	return -1;
}

int diag_errno(struct diag *diag, const char *format, ...)
{
	int error = errno;
	va_list arguments;

	va_start(arguments, format);
	autofree char *message = xvasprintf(format, arguments);
	va_end(arguments);
	return diag_fail(diag, "%s: %s", message, strerror(error));
}

void diag_note(struct diag *diag, struct loc loc, const char *format, ...)
{
	va_list arguments;

	if (diag->errors != 1)
		return;
	va_start(arguments, format);
	add_message(diag, loc, "note: ", format, arguments);
	va_end(arguments);
}

int diag_forward(struct diag *diag, const struct diag *earlier)
{
	if (diag->errors++)
		return -1;
	diag->tag = earlier->tag;
	strbuf_puts(&diag->text, strbuf_text(&earlier->text));
	return -1;
}

int diag_add(struct diag *diag, const struct diag *later)
{
	if (diag_failed(diag))
		strbuf_printf(&diag->text, "note: %s", strbuf_text(&later->text));
	return diag_forward(diag, later);
}

void diag_clear(struct diag *diag)
{
	strbuf_free(&diag->text);
	*diag = (struct diag){ 0 };
}
