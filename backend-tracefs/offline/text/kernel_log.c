#include "backend-tracefs/offline/text/kernel_log.h"

#include <inttypes.h>

#include "backend-tracefs/offline/text/ftrace_text.h"
#include "backend-tracefs/offline/text/log_prefix.h"

/* It stands before and after the events. The graph tracer's banners are longer. */
#define RULE "---------------------------------"

struct kernel_log {
	struct text_parser parser;
	struct ftrace_text trace;
	enum {
		OUTSIDE,
		ANNOUNCED,
		INSIDE
	} place;
	bool has_heading; /* this dump; a long one pushes it out of the log */
	bool lacks_a_start;
	uint64_t cut_line; /* before which the first that is unfinished stops, or 0 */
};

/* "Dumping ftrace buffer:", or "Dumping ftrace instance NAME buffer:". */
static bool parse_heading(struct span text, struct span *instance)
{
	if (!span_take(&text, "Dumping ftrace") || !span_drop_suffix(&text, " buffer:"))
		return false;
	span_take(&text, " instance ");
	*instance = text;
	return true;
}

bool is_dumped_line(struct span line, bool *is_in_log)
{
	struct span instance;

	*is_in_log |= take_log_prefix(&line);
	return parse_heading(span_trim(line), &instance) || (*is_in_log && is_ftrace_event(line));
}

/* Another dump begins at that line, or the log ends. */
static void note_end(struct kernel_log *log, uint64_t line)
{
	if (log->place == INSIDE && log->has_heading && !log->cut_line)
		log->cut_line = line;
}

/* Another message inside a dump cannot be told from a damaged event, so both are reported. */
static bool read_line(struct text_parser *parser, struct conversion *conversion)
{
	struct kernel_log *log = CONTAINER_OF(parser, struct kernel_log, parser);
	struct span *line = &conversion->line.text;

	take_log_prefix(line);

	struct span text = span_trim(*line);

	if (parse_heading(text, &log->trace.buffer)) {
		note_end(log, conversion->line.number);
		log->place = ANNOUNCED;
		log->has_heading = true;
		log->trace.graph.section++;
	} else if (span_equals(text, RULE) || span_equals(text, "(ftrace buffer empty)")) {
		log->place = log->place == ANNOUNCED && *text.at == '-' ? INSIDE : OUTSIDE;
	} else if (log->place == INSIDE || is_ftrace_event(*line)) {
		log->has_heading &= log->place != OUTSIDE;
		log->lacks_a_start |= !log->has_heading;
		log->place = INSIDE;
		return log->trace.parser.read_line(&log->trace.parser, conversion);
	} else if (span_take(&text, "Linux version ")) {
		capture_name_kernel(conversion->capture, span_take_until(&text, ' '));
	}
	return true;
}

static void begin_pass(struct text_parser *parser, struct conversion *conversion)
{
	struct kernel_log *log = CONTAINER_OF(parser, struct kernel_log, parser);

	log->trace.parser.begin_pass(&log->trace.parser, conversion);
	log->place = OUTSIDE;
	conversion->lines.is_kernel_log = true;
}

static void finish(struct text_parser *parser, struct conversion *conversion)
{
	struct kernel_log *log = CONTAINER_OF(parser, struct kernel_log, parser);
	struct capture_file *capture = conversion->capture;

	note_end(log, conversion->lines.count + 1);
	if (log->cut_line)
		diag_fail(&capture->damage,
			  "%s: a dump stops before line %" PRIu64 ", without its newest events",
			  capture->file.name, log->cut_line);
	if (log->lacks_a_start)
		capture_warn(capture, "the start of the dump is not in the log");
}

struct format_reader *kernel_log_open(struct capture_file *capture, struct diag *diag)
{
	struct kernel_log log = { .parser = { read_line, begin_pass, finish,
					      .if_empty = "is a kernel log in which ftrace has "
							  "dumped no event" } };

	ftrace_text_init(&log.trace);

	struct format_reader *reader = convert_text(capture, &log.parser, diag);

	ftrace_text_free(&log.trace);
	return reader;
}
