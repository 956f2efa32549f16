/* lines.h - the lines of ftrace text in a file, which may be a systrace HTML page. */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/input/span.h"

struct text_line {
	struct span text;   /* without its line ending */
	struct span frames; /* the "=> function" lines that follow it, with their endings */
	uint64_t number;
	bool is_unfinished; /* the file ends in it, so it may have been cut */
};

struct line_reader {
	const struct input_file *file;
	struct span rest;
	uint64_t count;
	size_t released;
	bool is_html, is_in_trace;
};

void lines_begin(struct line_reader *reader, const struct input_file *file);
bool lines_next(struct line_reader *reader, struct text_line *line);
/* Takes a line from a span, and drops its ending. */
struct span take_line(struct span *text);
