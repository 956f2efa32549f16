#include "backend-tracefs/offline/text/lines.h"

#include <strings.h>

#include "backend-tracefs/offline/text/log_prefix.h"

static bool starts_with_any_case(struct span text, const char *prefix)
{
	return span_length(text) >= strlen(prefix) && !strncasecmp(text.at, prefix, strlen(prefix));
}

void lines_begin(struct line_reader *reader, const struct input_file *file)
{
	*reader = (struct line_reader){ .file = file, .rest = input_file_span(file) };
	span_take(&reader->rest, "\xef\xbb\xbf");
	/* The last line may lack the end of a number. */
	while (file->is_cut && !span_is_empty(reader->rest) && reader->rest.end[-1] != '\n')
		reader->rest.end--;

	struct span start = reader->rest;

	while (span_take_spaces(&start) || span_take(&start, "\n") || span_take(&start, "\r"))
		continue;
	reader->is_html =
		starts_with_any_case(start, "<!doctype") || starts_with_any_case(start, "<html");
}

struct span take_line(struct span *text)
{
	struct span line = span_take_until(text, '\n');

	/* adb on Windows leaves two. */
	while (span_drop_suffix(&line, "\r"))
		continue;
	return line;
}

/* In a page, the trace is a script element or, in old ones, a string continued over lines. */
static bool unwrap(struct line_reader *reader, struct span *text)
{
	struct span bare = span_trim(*text);

	if (span_starts_with(bare, "# tracer: ") || span_equals(bare, "PROCESS DUMP"))
		reader->is_in_trace = true;
	if (span_starts_with(bare, "</script>") || span_equals(bare, "\\n\";"))
		reader->is_in_trace = false;
	span_drop_suffix(text, "\\n\\");
	return reader->is_in_trace;
}

struct span lines_take_frames(struct line_reader *reader)
{
	const char *start = reader->rest.at;

	for (;; reader->count++) {
		struct span ahead = reader->rest, line = take_line(&ahead);

		if (reader->is_kernel_log)
			take_log_prefix(&line);
		span_take_spaces(&line);
		if (!span_take(&line, "=> "))
			return (struct span){ start, reader->rest.at };
		reader->rest = ahead;
	}
}

bool lines_next(struct line_reader *reader, struct text_line *line)
{
	do {
		if (span_is_empty(reader->rest))
			return false;
		input_file_release(reader->file, &reader->released,
				   reader->rest.at - (const char *)reader->file->bytes);
		line->text = take_line(&reader->rest);
		line->number = ++reader->count;
		line->is_unfinished = reader->rest.at[-1] != '\n';
	} while (reader->is_html && !unwrap(reader, &line->text));
	return true;
}
