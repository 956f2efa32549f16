#include "backend-tracefs/offline/text/ftrace_text.h"

#include <inttypes.h>

static struct ftrace_text *text_of(struct text_parser *parser)
{
	return CONTAINER_OF(parser, struct ftrace_text, parser);
}

/* "CPU:1 [LOST 5 EVENTS]" from the kernel, "CPU:1 [5 EVENTS DROPPED]" from trace-cmd. */
static bool read_loss(struct conversion *conversion, struct span buffer, struct span text)
{
	uint64_t lost = 0;
	int cpu;

	if (!span_starts_with(text, "CPU:")) {
		buffer = span_take_until(&text, ':');
		span_take_spaces(&text);
	}
	if (!span_take(&text, "CPU:") || !take_cpu(&text, &cpu) || !span_take(&text, " ["))
		return false;
	span_take(&text, "LOST ");
	span_take_digits(&text, 10, &lost);
	span_take_spaces(&text);
	return (span_equals(text, "EVENTS]") || span_equals(text, "EVENTS DROPPED]")) &&
	       conversion_add_loss(conversion, buffer, cpu, lost);
}

static void read_header(struct text_parser *parser, struct conversion *conversion, struct span text)
{
	struct span release;
	uint64_t kept, written;

	if (span_starts_with(text, "# tracer: ")) {
		parser->if_empty = NULL;
		text_of(parser)->graph.section++;
	}
	if (span_equals(text, "# tracer: function_graph"))
		parser->advice = "function_graph text needs the options funcgraph-cpu and "
				 "funcgraph-duration, which are on by default";
	if (span_find_after(text, " latency trace v1.1.5 on ", &release))
		capture_name_kernel(conversion->capture, release);
	if (span_take(&text, "# entries-in-buffer/entries-written: ") &&
	    span_take_digits(&text, 10, &kept) && span_take(&text, "/") &&
	    span_take_digits(&text, 10, &written) && written > kept)
		conversion->overwritten += written - kept;
}

/* What trace-cmd, atrace, systrace and the graph tracer print around the events. */
static bool is_decoration(struct span text)
{
	static const char *const beginnings[] = { "cpus=", "version = ", "TRACE:",
						  "capturing trace...", "PROCESS DUMP" };
	struct span rest = text;

	for (size_t i = 0; i < COUNT_OF(beginnings); i++)
		if (span_starts_with(text, beginnings[i]))
			return true;
	if (span_take(&rest, "----------")) {
		while (span_take(&rest, "-"))
			continue;
		return span_is_empty(rest);
	}
	return span_is_empty(text) || span_equals(text, "*/") ||
	       (span_take(&rest, "CPU ") && span_drop_suffix(&rest, " is empty"));
}

static bool read_event(struct ftrace_text *own, struct conversion *conversion, struct span text,
		       struct line_context *context)
{
	struct span rest = text;

	/* An old systrace ends the page with a marker of its own, at time 0. */
	if (!context->tid && !context->timestamp && span_equals(context->task, "dummy"))
		return true;
	if (span_is_empty(context->buffer))
		context->buffer = own->buffer;
	if ((span_take(&rest, "funcgraph_entry:") || span_take(&rest, "funcgraph_exit:")) &&
	    memchr(rest.at, '|', span_length(rest)))
		return graph_read_call(&own->graph, conversion, rest, context);
	return message_parse(&conversion->messages, text, context, &conversion->event) &&
	       conversion_add_event(conversion, context);
}

static bool read_line(struct text_parser *parser, struct conversion *conversion)
{
	struct ftrace_text *own = text_of(parser);
	struct span text = conversion->line.text;
	struct line_context context;

	if (take_event_context(&text, &context))
		return read_event(own, conversion, text, &context);
	if (take_graph_context(&text, &context)) {
		context.buffer = own->buffer;
		return graph_read_call(&own->graph, conversion, text, &context);
	}
	text = span_trim(text);
	if (!span_starts_with(text, "#"))
		return is_decoration(text) || graph_read_switch(&own->graph, conversion, text) ||
		       read_loss(conversion, own->buffer, text) ||
		       process_list_read(&own->processes, text);
	read_header(parser, conversion, text);
	return true;
}

static void begin_pass(struct text_parser *parser, struct conversion *conversion)
{
	struct ftrace_text *own = text_of(parser);

	own->buffer = (struct span){ 0 };
	graph_begin_pass(&own->graph, conversion);
	process_list_free(&own->processes);
	process_list_init(&own->processes);
}

static void finish(struct text_parser *parser, struct conversion *conversion)
{
	struct capture_file *capture = conversion->capture;

	process_list_finish(&text_of(parser)->processes, capture);
	if (conversion->lines.is_in_trace)
		diag_fail(&capture->damage,
			  "%s is cut short: the page stops inside its trace, at line %" PRIu64,
			  capture->file.name, conversion->lines.count);
}

void ftrace_text_init(struct ftrace_text *text)
{
	*text = (struct ftrace_text){
		.parser = { read_line, begin_pass, finish,
			    .if_empty = "is not a trace.dat, and has no line of ftrace text with a "
					"task, a CPU, a time and an event" },
	};
	graph_init(&text->graph);
	process_list_init(&text->processes);
}

void ftrace_text_free(struct ftrace_text *text)
{
	graph_free(&text->graph);
	process_list_free(&text->processes);
}

bool is_ftrace_event(struct span line)
{
	struct line_context context;

	return take_event_context(&line, &context) || take_graph_context(&line, &context);
}
