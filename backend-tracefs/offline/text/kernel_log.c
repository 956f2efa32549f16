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

static void begin_dump(struct kernel_log *log, struct conversion *conversion)
{
	if (log->place == INSIDE && log->has_heading && conversion->is_writing)
		diag_fail(&conversion->capture->damage,
			  "%s: a dump stops before line %" PRIu64 ", without its newest events",
			  conversion->capture->file.name, conversion->line.number);
	log->place = ANNOUNCED;
	log->has_heading = true;
}

/* Another message inside a dump cannot be told from a damaged event, so both are reported. */
static bool read_line(struct text_parser *parser, struct conversion *conversion)
{
	struct kernel_log *log = CONTAINER_OF(parser, struct kernel_log, parser);
	struct span *line = &conversion->line.text;

	conversion->lines.is_kernel_log = true;
	take_log_prefix(line);

	struct span text = span_trim(*line);

	if (parse_heading(text, &log->trace.buffer)) {
		begin_dump(log, conversion);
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

static void end_pass(struct text_parser *parser, struct conversion *conversion)
{
	struct kernel_log *log = CONTAINER_OF(parser, struct kernel_log, parser);

	log->trace.parser.end_pass(&log->trace.parser, conversion);
	conversion->line.number = conversion->lines.count + 1;
	begin_dump(log, conversion);
	if (conversion->is_writing && log->lacks_a_start)
		capture_warn(conversion->capture, "the start of the dump is not in the log");
	log->place = OUTSIDE;
	log->trace.buffer = (struct span){ 0 };
}

struct format_reader *kernel_log_open(struct capture_file *capture, struct diag *diag)
{
	struct kernel_log log = { .parser = { read_line, end_pass,
					      .if_empty = "is a kernel log in which ftrace has "
							  "dumped no event" } };

	ftrace_text_init(&log.trace);

	struct format_reader *reader = convert_text(capture, &log.parser, diag);

	ftrace_text_free(&log.trace);
	return reader;
}
