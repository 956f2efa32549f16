/* lines.h - the lines of a text capture, which may be in a systrace HTML page. */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"

struct text_line {
	struct span text; /* without its line ending */
	uint64_t number;
	bool is_unfinished; /* the file ends in it, so it may have been cut */
};

struct line_reader {
	const struct input_file *file;
	struct span rest;
	uint64_t count;
	size_t released;
	bool is_html, is_in_trace;
	bool is_kernel_log; /* for the caller to set */
};

void lines_begin(struct line_reader *reader, const struct input_file *file);
bool lines_next(struct line_reader *reader, struct text_line *line);
/* Takes the "=> function" lines that come next, with their endings. */
struct span lines_take_frames(struct line_reader *reader);
/* Takes a line from a span, and drops its ending. */
struct span take_line(struct span *text);
