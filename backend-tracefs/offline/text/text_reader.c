/*
 * text_reader.c - reads the text twice: first to learn its events, CPUs and threads, then to write
 * each event to the spill file as a record.
 */
#include "backend-tracefs/offline/text/text_reader.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/offline/input/spill_file.h"
#include "backend-tracefs/offline/text/graph.h"
#include "backend-tracefs/offline/text/lines.h"
#include "backend-tracefs/offline/text/message.h"
#include "backend-tracefs/offline/text/text_formats.h"

enum {
	MAX_LINE_LENGTH = 1 << 14,
	LINES_SHOWN = 5,
	PROGRESS_STEP = 1024, /* lines */
	COLUMNS_SHOWN = 120,
	FAR_FEWER = 8,	       /* times */
	ROUNDING_ERROR = 2000, /* nanoseconds, between a time and the sum of two others */
};

struct text_stream {
	size_t index;
	uint64_t last_time;
	uint64_t event_count; /* from the first pass */
};

struct converter {
	struct capture_file *capture;
	struct diag *diag;
	struct spill_file *spill; /* NULL in the first pass */
	struct text_formats formats;
	struct table buffers; /* of unsigned, by name */
	struct table streams; /* of struct text_stream, by struct stream_id */
	VEC(struct stream_id) stream_ids;
	struct table open_calls;
	struct text_line line;
	struct text_event event;
	struct strbuf record;
	uint64_t event_count, overwritten;
	bool has_header, is_graph, counts_ticks, lacks_unused_arguments;
	uint64_t unreadable_count;
	struct text_line unreadable[LINES_SHOWN];
};

/* NULL if there are too many. */
static struct text_stream *stream_of(struct converter *converter, struct span buffer, int cpu)
{
	struct stream_id id = { 0, cpu };
	bool is_new;

	if (!span_is_empty(buffer)) {
		unsigned *number =
			table_insert(&converter->buffers, buffer.at, span_length(buffer), &is_new);

		if (is_new)
			*number = converter->buffers.count;
		id.buffer = *number;
	}
	if (converter->spill || converter->streams.count == MAX_CPUS)
		return table_find(&converter->streams, &id, sizeof(id));

	struct text_stream *stream = table_insert(&converter->streams, &id, sizeof(id), &is_new);

	if (is_new) {
		stream->index = converter->stream_ids.count;
		vec_push(&converter->stream_ids, id);
	}
	return stream;
}

static void learn(struct converter *converter, const struct line_context *context)
{
	struct listed_thread *thread = &capture_thread(converter->capture, context->tid)->thread;

	if (!thread->name && !span_is_empty(context->task))
		capture_name_thread(converter->capture, context->tid, context->task);
	if (!thread->tgid)
		thread->tgid = context->tgid;
	converter->counts_ticks |= context->is_count;
	converter->lacks_unused_arguments |= converter->event.lacks_unused_argument;
	text_formats_learn(&converter->formats, &converter->event, converter->line.is_unfinished);
}

/* Takes converter->event. */
static bool add_event(struct converter *converter, const struct line_context *context)
{
	struct text_stream *stream = stream_of(converter, context->buffer, context->cpu);
	struct strbuf *record = &converter->record;

	if (!stream)
		return false;
	if (!converter->spill) {
		learn(converter, context);
		stream->event_count++;
		return true;
	}
	if (!text_formats_encode(&converter->formats, &converter->event, context, record))
		return false;
	if (context->is_count || stream->last_time - context->timestamp > ROUNDING_ERROR)
		stream->last_time = context->timestamp;
	spill_add(converter->spill, stream->index,
		  &(struct record){ stream->last_time, (uint8_t *)record->bytes, record->length },
		  converter->diag);
	converter->event_count++;
	return true;
}

static bool add_loss(struct converter *converter, struct span buffer, int cpu, uint64_t lost)
{
	struct text_stream *stream = stream_of(converter, buffer, cpu);

	if (stream && converter->spill)
		spill_add_loss(converter->spill, stream->index, lost, converter->diag);
	return stream;
}

static bool read_message(struct converter *converter, struct span text,
			 const struct line_context *context)
{
	return message_parse(text, converter->line.frames, context, &converter->event) &&
	       add_event(converter, context);
}

/* The graph tracer prints other events as comments, and markers as their bare text. */
static bool read_comment(struct converter *converter, struct span text,
			 const struct line_context *context)
{
	if (!message_parse(text, converter->line.frames, context, &converter->event))
		message_make_marker(text, &converter->event);
	return add_event(converter, context);
}

static bool read_graph(struct converter *converter, struct span text, struct line_context context)
{
	struct graph_line line;
	enum graph_step step = graph_parse(&converter->open_calls, text, &context, &line);

	if (step == GRAPH_UNREADABLE || step == GRAPH_DECORATION)
		return step == GRAPH_DECORATION;
	if (step == GRAPH_NAMELESS_EXIT)
		return add_loss(converter, context.buffer, context.cpu, 1);
	if (step == GRAPH_COMMENT)
		return read_comment(converter, line.function, &context);
	if (step != GRAPH_EXIT) {
		graph_make_entry(&line, &converter->event);
		if (!add_event(converter, &context))
			return false;
		context.timestamp += line.duration;
	}
	if (step == GRAPH_ENTRY)
		return true;
	graph_make_exit(&line, context.timestamp, &converter->event);
	return add_event(converter, &context);
}

/* "CPU:1 [LOST 5 EVENTS]" from the kernel, "CPU:1 [5 EVENTS DROPPED]" from trace-cmd. */
static bool read_loss(struct converter *converter, struct span text)
{
	struct span buffer = { 0 };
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
	       add_loss(converter, buffer, cpu, lost);
}

static void read_header(struct converter *converter, struct span text)
{
	uint64_t kept, written;

	converter->has_header |= span_starts_with(text, "# tracer: ");
	converter->is_graph |= span_equals(text, "# tracer: function_graph");
	if (!converter->spill && span_take(&text, "# entries-in-buffer/entries-written: ") &&
	    span_take_digits(&text, 10, &kept) && span_take(&text, "/") &&
	    span_take_digits(&text, 10, &written) && written > kept)
		converter->overwritten += written - kept;
}

/* The graph tracer's " 1)  bash-12  =>  cat-13". */
static bool is_task_switch(struct span text)
{
	int cpu;

	return take_cpu(&text, &cpu) && span_take(&text, ")") &&
	       !span_find_after(text, "|", &text) && span_find_after(text, " => ", &text);
}

/* What trace-cmd, atrace and the graph tracer print around the events. */
static bool is_decoration(struct span text)
{
	static const char *const beginnings[] = { "cpus=", "version = ", "TRACE:",
						  "capturing trace...", "----------" };
	struct span rest = text;

	for (size_t i = 0; i < COUNT_OF(beginnings); i++)
		if (span_starts_with(text, beginnings[i]))
			return true;
	return span_is_empty(text) || is_task_switch(text) ||
	       (span_take(&rest, "CPU ") && span_drop_suffix(&rest, " is empty"));
}

static bool read_line(struct converter *converter)
{
	struct span text = converter->line.text, bare = span_trim(text), rest;
	struct line_context context;

	if (span_length(text) > MAX_LINE_LENGTH)
		return false;
	if (take_latency_context(&text, &context) || take_event_context(&text, &context)) {
		if (span_find_after(text, "|", &rest) &&
		    (span_take(&text, "funcgraph_entry:") || span_take(&text, "funcgraph_exit:")))
			return read_graph(converter, text, context);
		return read_message(converter, text, &context);
	}
	if (take_graph_context(&text, &context))
		return read_graph(converter, text, context);
	if (!span_starts_with(bare, "#"))
		return is_decoration(bare) || read_loss(converter, bare);
	read_header(converter, bare);
	return true;
}

/* Each pass is half of the work. */
static void report_progress(struct converter *converter, const struct line_reader *reader)
{
	const struct input_file *file = reader->file;
	double left = (double)span_length(reader->rest) / (double)file->size;

	input_file_note_progress(file, (converter->spill ? 1 : 0.5) - left / 2, converter->diag);
}

static int read_lines(struct converter *converter)
{
	struct line_reader reader;

	lines_begin(&reader, &converter->capture->file);
	for (size_t i = 0; !diag_failed(converter->diag) && lines_next(&reader, &converter->line);
	     i++) {
		if (i % PROGRESS_STEP == 0)
			report_progress(converter, &reader);
		if (read_line(converter) || !converter->spill)
			continue;
		if (converter->unreadable_count < LINES_SHOWN)
			converter->unreadable[converter->unreadable_count] = converter->line;
		converter->unreadable_count++;
	}
	table_free(&converter->open_calls);
	return diag_failed(converter->diag) ? -1 : 0;
}

static void show_unreadable(const struct converter *converter, size_t most, struct diag *diag)
{
	for (size_t i = 0; i < MIN(converter->unreadable_count, most); i++) {
		struct span text = span_trim(converter->unreadable[i].text);

		diag_note(diag, NO_LOC, "line %" PRIu64 ": %.*s", converter->unreadable[i].number,
			  (int)MIN(span_length(text), COLUMNS_SHOWN), text.at);
	}
	if (converter->formats.has_undecoded_flags)
		diag_note(
			diag, NO_LOC,
			"the numbers of O_DIRECTORY and four other flags depend on the processor, "
			"which this text does not show; a trace.dat has the numbers");
	if (converter->is_graph)
		diag_note(diag, NO_LOC,
			  "function_graph text needs the options funcgraph-abstime, funcgraph-cpu, "
			  "funcgraph-proc and funcgraph-duration");
}

static int report(struct converter *converter)
{
	struct capture_file *capture = converter->capture;
	uint64_t unreadable = converter->unreadable_count;
	const char *doubt = task_state_doubt(&converter->formats.state_clues);

	if (!converter->event_count && (unreadable || !converter->has_header)) {
		diag_fail(converter->diag,
			  "%s is not a trace.dat, and has no line of ftrace text "
			  "with a task, a CPU, a time and an event",
			  capture->file.name);
		show_unreadable(converter, 1, converter->diag);
		return -1;
	}
	if (unreadable) {
		diag_fail(&capture->damage, "%s: %" PRIu64 " %s not understood, and left out",
			  capture->file.name, unreadable,
			  unreadable == 1 ? "line was" : "lines were");
		show_unreadable(converter, LINES_SHOWN, &capture->damage);
	}
	if (converter->overwritten)
		capture_warn(capture,
			     "%" PRIu64 " older events were overwritten before it was saved",
			     converter->overwritten);
	if (converter->counts_ticks)
		capture_warn(capture, "times are a clock's counts, not nanoseconds");
	if (converter->lacks_unused_arguments)
		capture_warn(capture, "arguments that an openat or a futex does not use are not in "
				      "the text, and read as 0");
	if (doubt)
		capture_warn(capture, "%s", doubt);
	return 0;
}

/*
 * The header does not say whose events were overwritten. Only a full buffer loses any, and all have
 * one size, so it cannot be a CPU that has far fewer than the busiest.
 */
static void mark_overwritten(struct converter *converter)
{
	const struct text_stream *stream;
	uint64_t most = 0;

	table_each(stream, &converter->streams)
		most = MAX(most, stream->event_count);
	table_each(stream, &converter->streams)
		if (converter->overwritten && stream->event_count >= most / FAR_FEWER)
			spill_add_loss(converter->spill, stream->index, 0, converter->diag);
}

static int convert(struct converter *converter)
{
	struct capture_file *capture = converter->capture;
	struct strbuf *kallsyms = &converter->formats.symbols.kallsyms;

	if (read_lines(converter) < 0)
		return -1;
	text_formats_publish(&converter->formats, &capture->catalog, &capture->arena);
	converter->spill = spill_create(converter->stream_ids.items, converter->stream_ids.count,
					converter->diag);
	if (!converter->spill)
		return -1;
	mark_overwritten(converter);
	if (read_lines(converter) < 0 || spill_finish(converter->spill, converter->diag) < 0)
		return -1;
	text_symbols_finish(&converter->formats.symbols);
	if (kallsyms->length) {
		capture->recording.kallsyms =
			arena_copy(&capture->arena, kallsyms->bytes, kallsyms->length);
		capture->recording.kallsyms_size = kallsyms->length;
	}
	return report(converter);
}

static int refuse(const struct input_file *file, const char *kind, const char *remedy,
		  struct diag *diag)
{
	return diag_fail(diag, "%s is %s; pipe it through `%s` into --replay -", file->name, kind,
			 remedy);
}

static int refuse_other_formats(const struct input_file *file, struct diag *diag)
{
	const char *bytes = (const char *)file->bytes;
	struct span start = { bytes, bytes + MIN(file->size, MAX_LINE_LENGTH) }, rest;

	if (span_find_after(start, "\r", &rest) && !span_find_after(start, "\n", &rest))
		return refuse(file, "split into lines by CR alone", "tr '\\r' '\\n'", diag);
	return 0;
}

struct format_reader *text_reader_open(struct capture_file *capture, struct diag *diag)
{
	struct converter converter = {
		.capture = capture,
		.diag = diag,
		.buffers = TABLE_OF(unsigned),
		.streams = TABLE_OF(struct text_stream),
		.open_calls = TABLE_OF(struct span),
	};

	if (refuse_other_formats(&capture->file, diag) < 0)
		return NULL;
	capture->recording.format = "ftrace text";
	text_formats_init(&converter.formats);

	bool is_converted = convert(&converter) == 0;
	struct format_reader *reader = converter.spill ? spill_reader(converter.spill) : NULL;

	text_formats_free(&converter.formats);
	table_free(&converter.buffers);
	table_free(&converter.streams);
	vec_free(&converter.stream_ids);
	strbuf_free(&converter.record);
	if (reader && !is_converted)
		reader->close(reader);
	return is_converted ? reader : NULL;
}
