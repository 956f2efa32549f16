/* perf_lines.c - a name may have spaces and digits, so each space is tried as its end. */
#include "backend-tracefs/offline/text/perf_lines.h"

#include <sys/param.h>

enum {
	LONGEST_NAME = 64,
	PERIOD_COLUMNS = 10,
	ADDRESS_DIGITS = 8, /* at least, in one that is no name */
};

/* A thread that has exited is -1. */
static bool take_id(struct span *text, int32_t *id)
{
	uint64_t number = -1;

	if (!span_take(text, "-1") && (!span_take_digits(text, 10, &number) || number > INT32_MAX))
		return false;
	*id = number;
	return true;
}

static bool take_ids(struct span *text, struct line_context *context)
{
	if (!take_id(text, &context->tid))
		return false;
	if (!span_take(text, "/"))
		return true;
	context->tgid = MAX(context->tid, 0);
	return take_id(text, &context->tid);
}

/* Each of these takes the spaces before its column too. */
static bool take_cpu_column(struct span *text, int *cpu)
{
	struct span rest = *text;

	if (!span_take_spaces(&rest) || !span_take(&rest, "[") || !take_cpu(&rest, cpu) ||
	    !span_take(&rest, "]"))
		return false;
	*text = rest;
	return true;
}

static bool take_time_column(struct span *text, uint64_t *time)
{
	struct span rest = *text;

	if (!span_take_spaces(&rest) || !span_take_fixed_point(&rest, 9, time) ||
	    !span_take(&rest, ":"))
		return false;
	*text = rest;
	return true;
}

/* Straight after the thread, only its width tells it from a thread after a name such as "a 1". */
static bool take_period_column(struct span *text, struct perf_line *line)
{
	struct span rest = *text;

	if (!span_take_spaces(&rest) || !span_take_digits(&rest, 10, &line->period) ||
	    !span_starts_with(rest, " ") ||
	    (!line->has_cpu && line->context.lacks_time && rest.at - text->at <= PERIOD_COLUMNS))
		return false;
	*text = rest;
	return true;
}

static bool take_event_column(struct span *text, struct span *event)
{
	struct span rest = *text;
	uint64_t time;

	if (take_time_column(&rest, &time) || !span_take_spaces(&rest))
		return false;

	struct span word = span_take_until(&rest, ' ');

	if (!span_drop_suffix(&word, ":") && !span_starts_with(word, "PERF_RECORD_"))
		return false;
	*event = word;
	*text = rest;
	return true;
}

static bool parse_from_ids(struct span text, struct perf_line *line)
{
	struct line_context *context = &line->context;

	*line = (struct perf_line){ 0 };
	if (!take_ids(&text, context))
		return false;
	line->has_cpu = take_cpu_column(&text, &context->cpu);
	context->lacks_time = !take_time_column(&text, &context->timestamp);
	line->has_period = take_period_column(&text, line);
	if (!take_event_column(&text, &line->event) && context->lacks_time)
		return false;
	line->rest = span_trim(text);
	return true;
}

/* perf makes up ":TID" for a thread whose name it has not seen. */
static bool is_made_up(struct span name, int32_t tid)
{
	int32_t id;

	return span_take(&name, ":") && take_id(&name, &id) && span_is_empty(name) && id == tid;
}

bool perf_parse_line(struct span text, struct perf_line *line)
{
	span_take_spaces(&text);
	for (struct span rest = text; !span_is_empty(rest) && rest.at - text.at < LONGEST_NAME;) {
		struct span name = { text.at, span_take_until(&rest, ' ').end };

		span_take_spaces(&rest);
		if (!parse_from_ids(rest, line))
			continue;
		if (!is_made_up(name, line->context.tid))
			line->context.task = name;
		return true;
	}
	return false;
}

/* " (/tmp/a (deleted))". A C++ function's own parentheses have no space before them. */
static bool drop_path(struct span *text, struct span *path)
{
	size_t depth = 0;

	if (span_is_empty(*text) || text->end[-1] != ')')
		return false;
	for (const char *at = text->end - 1; at > text->at; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at[-1] != ' ')
			return false;
		*path = (struct span){ at + 1, text->end - 1 };
		text->end = at - 1;
		return true;
	}
	return false;
}

static void drop_offset(struct span *text, uint64_t *offset)
{
	const char *plus = span_is_empty(*text) ? NULL : memrchr(text->at, '+', span_length(*text));
	struct span digits = { plus, text->end };
	uint64_t number;

	if (plus && span_take(&digits, "+0x") && span_take_digits(&digits, 16, &number) &&
	    span_is_empty(digits)) {
		text->end = plus;
		*offset = number;
	}
}

/* With `-F +addr`, a data address comes first. */
static bool starts_with_address(struct span text)
{
	struct span rest = text;
	uint64_t number;

	return span_take_digits(&rest, 16, &number) && span_starts_with(rest, " ") &&
	       (rest.at - text.at >= ADDRESS_DIGITS || *text.at <= '9');
}

bool perf_parse_frame(struct span text, struct perf_frame *frame)
{
	*frame = (struct perf_frame){ 0 };
	text = span_trim(text);
	if (!span_take_digits(&text, 16, &frame->address) ||
	    (!span_is_empty(text) && *text.at != ' '))
		return false;
	frame->has_path_column = drop_path(&text, &frame->path);
	frame->is_inlined = span_equals(frame->path, "inlined");
	if (frame->is_inlined || span_equals(frame->path, "[unknown]"))
		frame->path.end = frame->path.at;
	span_drop_suffix(&frame->path, " (deleted)");
	text = span_trim(text);
	drop_offset(&text, &frame->offset);
	if (!span_equals(text, "[unknown]"))
		frame->function = text;
	return !starts_with_address(text);
}
