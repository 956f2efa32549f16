/* text_reader.c - tells what kind of text a file is, by its first line that only one kind has. */
#include "backend-tracefs/offline/text/text_reader.h"

#include <sys/param.h>

#include "backend-tracefs/offline/text/ftrace_text.h"
#include "backend-tracefs/offline/text/kernel_log.h"
#include "backend-tracefs/offline/text/perf_script.h"

enum {
	PROGRESS_STEP = 1024 /* lines */
};

static int refuse_other_formats(const struct input_file *file, struct diag *diag)
{
	struct span start = input_file_span(file), rest;

	start.end = start.at + MIN(file->size, MAX_LINE_LENGTH);
	if (span_starts_with(start, "PERFILE2") || span_starts_with(start, "2ELIFREP"))
		return diag_fail(diag,
				 "%s is a perf.data; convert it where it was recorded, with `perf "
				 "script -i FILE --header --ns -F +pid --show-lost-events`, and "
				 "replay that text",
				 file->name);
	if (span_find_after(start, "\r", &rest) && !span_find_after(start, "\n", &rest))
		return diag_fail(diag,
				 "%s is split into lines by CR alone; pipe it through "
				 "`tr '\\r' '\\n'` into --replay -",
				 file->name);
	return 0;
}

static struct format_reader *open_ftrace_text(struct capture_file *capture, struct diag *diag)
{
	struct ftrace_text text;

	ftrace_text_init(&text);

	struct format_reader *reader = convert_text(capture, &text.parser, diag);

	ftrace_text_free(&text);
	return reader;
}

struct format_reader *text_reader_open(struct capture_file *capture, struct diag *diag)
{
	const char **format = &capture->recording.format;
	struct line_reader lines;
	struct text_line line;
	bool is_in_log = false;

	if (refuse_other_formats(&capture->file, diag) < 0)
		return NULL;
	lines_begin(&lines, &capture->file);
	while (!lines.is_html && lines_next(&lines, &line) &&
	       !span_starts_with(line.text, "# tracer: ")) {
		if (line.number % PROGRESS_STEP == 0 &&
		    input_file_note_progress(&capture->file, 0, diag) < 0)
			return NULL;
		if (is_dumped_line(line.text, &is_in_log)) {
			*format = "kernel log";
			return kernel_log_open(capture, diag);
		}
		if (is_perf_sample(line.text, lines.rest)) {
			*format = "perf script text";
			return perf_script_open(capture, diag);
		}
		if (is_ftrace_event(line.text))
			break;
	}
	*format = lines.is_html ? "systrace HTML" : "ftrace text";
	return open_ftrace_text(capture, diag);
}
