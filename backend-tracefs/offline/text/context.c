/*
 * context.c - a task's name may hold anything, even "x-1 [0] 1: y". So a line is read outward from
 * its CPU column, trying each "[" until the columns on both sides fit.
 */
#include "backend-tracefs/offline/text/context.h"

#include <ctype.h>
#include <sys/param.h>

#include "backend-tracefs/offline/input/recording.h"

enum {
	TASK_COLUMNS = 16,
	GRAPH_TASK_COLUMNS = 7,	  /* the graph tracer cuts names to this */
	LATENCY_TASK_COLUMNS = 8, /* and the latency layout to this */
	LATENCY_ID_REACH = 64,	  /* room for an instance's name before it */
	MAX_CONTEXT_LENGTH = 512,
	REAL_TIME_FLAGS = 7,
};

bool take_cpu(struct span *text, int *cpu)
{
	uint64_t number;

	if (!span_take_digits(text, 10, &number) || number >= MAX_CPUS)
		return false;
	*cpu = number;
	return true;
}

static void drop_spaces(struct span *text)
{
	while (span_drop_suffix(text, " "))
		continue;
}

static bool drop_id(struct span *text, int32_t *id)
{
	struct span digits = { text->end, text->end };
	uint64_t number;

	while (digits.at > text->at && isdigit((unsigned char)digits.at[-1]))
		digits.at--;
	text->end = digits.at;
	if (!span_take_digits(&digits, 10, &number) || number > INT32_MAX)
		return false;
	*id = number;
	return true;
}

/* "( 12)", or dashes where the kernel does not know. */
static bool drop_tgid(struct span *text, int32_t *tgid)
{
	if (!span_drop_suffix(text, ")"))
		return true;
	while (span_drop_suffix(text, "-"))
		continue;
	drop_id(text, tgid);
	drop_spaces(text);
	return span_drop_suffix(text, "(");
}

/* "instance:     task", of which the task has so many columns. Leaves its name. */
static void split_buffer(struct span *text, size_t columns, struct line_context *context)
{
	if (span_length(*text) > columns) {
		struct span buffer = span_trim((struct span){ text->at, text->end - columns });

		if (span_drop_suffix(&buffer, ":")) {
			context->buffer = buffer;
			text->at = text->end - columns;
		}
	}
	span_take_spaces(text);
}

static bool parse_task(struct span text, struct line_context *context)
{
	drop_spaces(&text);
	if (!drop_tgid(&text, &context->tgid))
		return false;
	drop_spaces(&text);
	if (!drop_id(&text, &context->tid) || !span_drop_suffix(&text, "-"))
		return false;
	split_buffer(&text, TASK_COLUMNS, context);
	/* systrace puts a process's command there, which may be longer and is not its name. */
	if (span_length(text) > TASK_COLUMNS)
		return !memchr(text.at, ' ', span_length(text));
	if (!span_equals(text, "<...>"))
		context->task = text;
	return true;
}

/* The bits of common_flags for each letter. */
static const uint8_t interrupts_off[256] = { ['d'] = 0x01, ['D'] = 0x81, ['b'] = 0x80 };
static const uint8_t reschedules[256] = { ['N'] = 0x24, ['n'] = 0x04, ['p'] = 0x20 };
static const uint8_t levels[256] = {
	['h'] = 0x08, ['s'] = 0x10, ['H'] = 0x18, ['z'] = 0x40, ['Z'] = 0x48
};

/*
 * Such as "dNh2.": interrupts off, a pending reschedule, the interrupt level, the depth. Real-time
 * kernels before 6.12 have more, with a lazy reschedule third: "dnLh213".
 */
static void take_flags(struct span *text, struct line_context *context)
{
	if (span_length(*text) < 4 || isdigit((unsigned char)*text->at))
		return;

	const char *start = text->at, *level = start + 2;

	level += span_length(span_take_until(text, ' ')) == REAL_TIME_FLAGS;
	span_take_spaces(text);

	struct span depth = { level + 1, level + 2 };
	uint64_t count = 0;

	span_take_digits(&depth, 16, &count);
	context->has_flags = true;
	context->preempt_count = count;
	context->flags = interrupts_off[(uint8_t)start[0]] | reschedules[(uint8_t)start[1]] |
			 levels[(uint8_t)*level];
}

static bool take_time(struct span *text, struct line_context *context)
{
	const char *start = text->at;

	if (!span_take_fixed_point(text, 9, &context->timestamp) ||
	    !memchr(start, '.', text->at - start)) {
		text->at = start;
		context->is_count = true;
		return span_take_digits(text, 10, &context->timestamp);
	}
	return true;
}

static bool take_from_cpu(struct span *text, struct line_context *context)
{
	if (!take_cpu(text, &context->cpu) || !span_take(text, "]") || !span_take_spaces(text))
		return false;
	take_flags(text, context);
	return take_time(text, context) && span_take(text, ":");
}

static bool take_id(struct span *text, int32_t *id)
{
	uint64_t number;

	if (!span_take_digits(text, 10, &number) || number > INT32_MAX)
		return false;
	*id = number;
	return true;
}

static bool take_tgid(struct span *text, int32_t *tgid)
{
	if (!span_take(text, "("))
		return true;
	span_take_spaces(text);
	if (!take_id(text, tgid))
		while (span_take(text, "-"))
			continue;
	return span_take(text, ") ");
}

/* Where the name has just its usual columns, nothing in it can mislead. */
static bool take_aligned_context(struct span *line, struct line_context *context)
{
	if (span_length(*line) <= TASK_COLUMNS || line->at[TASK_COLUMNS] != '-')
		return false;

	struct span task = { line->at, line->at + TASK_COLUMNS },
		    rest = { task.end + 1, line->end };

	*context = (struct line_context){ 0 };
	if (!take_id(&rest, &context->tid) || !span_take_spaces(&rest) ||
	    !take_tgid(&rest, &context->tgid) || !span_take(&rest, "[") ||
	    !take_from_cpu(&rest, context))
		return false;
	span_take_spaces(&task);
	if (!span_equals(task, "<...>"))
		context->task = task;
	span_take_spaces(&rest);
	*line = rest;
	return true;
}

static bool take_usual_context(struct span *line, struct line_context *context)
{
	struct span search = *line;

	if (span_length(search) > MAX_CONTEXT_LENGTH)
		search.end = search.at + MAX_CONTEXT_LENGTH;
	while (!span_is_empty(search)) {
		struct span task = { line->at, span_take_until(&search, '[').end };
		struct span rest = { search.at, line->end };

		*context = (struct line_context){ 0 };
		/* Columns that end this early are inside a task's name. */
		if (take_from_cpu(&rest, context) && rest.at - line->at > TASK_COLUMNS &&
		    parse_task(task, context)) {
			span_take_spaces(&rest);
			*line = rest;
			return true;
		}
	}
	return false;
}

/* "123us+:", since the trace began; or a time as elsewhere. */
static bool take_latency_time(struct span *text, struct line_context *context)
{
	if (!take_time(text, context))
		return false;
	if (context->is_count && span_take(text, "us")) {
		context->is_count = false;
		if (span_is_empty(*text) ||
		    __builtin_mul_overflow(context->timestamp, 1000, &context->timestamp))
			return false;
		text->at += *text->at != ':';
	}
	return span_take(text, ":");
}

static bool take_from_latency_id(struct span *text, struct line_context *context)
{
	if (!take_id(text, &context->tid) || !span_take_spaces(text) ||
	    !take_cpu(text, &context->cpu) || span_starts_with(*text, " "))
		return false;

	const char *flags = text->at;

	take_flags(text, context);
	return text->at != flags && take_latency_time(text, context);
}

static bool take_latency_context(struct span *line, struct line_context *context)
{
	struct span search = { line->at, line->at + MIN(span_length(*line), LATENCY_ID_REACH) };

	while (!span_is_empty(search)) {
		struct span task = { line->at, span_take_until(&search, '-').end };
		struct span rest = { search.at, line->end };

		*context = (struct line_context){ 0 };
		if (!take_from_latency_id(&rest, context))
			continue;
		split_buffer(&task, LATENCY_TASK_COLUMNS, context);
		if (span_length(task) > LATENCY_TASK_COLUMNS)
			continue;
		if (span_length(task) < LATENCY_TASK_COLUMNS && !span_equals(task, "<...>"))
			context->task = task;
		span_take_spaces(&rest);
		*line = rest;
		return true;
	}
	return false;
}

__attribute__((flatten)) bool take_event_context(struct span *line, struct line_context *context)
{
	return take_aligned_context(line, context) || take_latency_context(line, context) ||
	       take_usual_context(line, context);
}

/* With latency-format, " d..1. |" comes before the duration. */
static void take_graph_flags(struct span *text, struct line_context *context)
{
	struct span rest = *text, flags = span_trim(span_take_until(&rest, '|'));

	if (span_length(flags) < 4 || !*flags.at || !strchr("dDbX.", *flags.at))
		return;
	take_flags(&flags, context);
	*text = rest;
}

bool parse_graph_task(struct span text, struct line_context *context)
{
	if (!parse_task(span_trim(text), context))
		return false;
	if (span_length(context->task) >= GRAPH_TASK_COLUMNS)
		context->task = (struct span){ 0 };
	return true;
}

/* "5.000123 | "; or from a latency tracer, "123 us | ". */
static bool take_graph_time(struct span *text, struct line_context *context)
{
	struct span rest = *text;

	if (!take_time(&rest, context))
		return false;
	if (context->is_count && span_take(&rest, " us")) {
		context->is_count = false;
		context->timestamp *= 1000;
	}
	if (!span_take(&rest, " |") || !span_take_spaces(&rest))
		return false;
	*text = rest;
	return true;
}

bool take_graph_context(struct span *line, struct line_context *context)
{
	struct span rest = *line;

	*context = (struct line_context){ 0 };
	span_take_spaces(&rest);
	if (!take_graph_time(&rest, context))
		*context = (struct line_context){ .lacks_time = true };
	if (!take_cpu(&rest, &context->cpu) || !span_take(&rest, ") "))
		return false;

	struct span after = rest, column = span_take_until(&after, '|');

	if (column.end == rest.end)
		return false;
	context->lacks_thread = !parse_graph_task(column, context);
	if (!context->lacks_thread)
		rest = after;
	take_graph_flags(&rest, context);
	*line = rest;
	return true;
}
