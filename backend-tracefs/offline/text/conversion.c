#include "backend-tracefs/offline/text/conversion.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
	RECENT = 256, /* streams and threads that are found without a search */
	LINES_SHOWN = 5,
	PROGRESS_STEP = 1024, /* lines */
	COLUMNS_SHOWN = 120,
	EARLY_PART = 16,       /* most is learnt in the first of so many */
	FAR_FEWER = 8,	       /* times */
	ROUNDING_ERROR = 2000, /* nanoseconds, between a time and the sum of two others */
};

struct text_stream {
	size_t index;
	int cpu;
	uint64_t last_time;
	uint64_t event_count;
};

struct converter {
	struct conversion conversion;
	struct text_parser *parser;
	struct diag *diag;
	struct spill_file *spill;
	struct table buffers;			    /* of unsigned, by name */
	struct table streams;			    /* of struct text_stream, by struct stream_id */
	struct text_stream *recent_streams[RECENT]; /* of the top-level buffer */
	struct listed_thread *recent_threads[RECENT];
	struct strbuf record;
	uint64_t event_count;
	bool counts_ticks, lacks_flags, lacks_unused_arguments;
	uint64_t unreadable_count;
	struct text_line unreadable[LINES_SHOWN];
};

static struct converter *converter_of(struct conversion *conversion)
{
	return CONTAINER_OF(conversion, struct converter, conversion);
}

static struct text_stream *search_streams(struct converter *converter, struct span buffer, int cpu)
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
	if (converter->streams.count == MAX_CPUS)
		return table_find(&converter->streams, &id, sizeof(id));

	struct text_stream *stream = table_insert(&converter->streams, &id, sizeof(id), &is_new);

	if (is_new) {
		stream->cpu = cpu;
		stream->index = converter->streams.count - 1;
		spill_add_stream(converter->spill, id);
	}
	return stream;
}

/* NULL if there are too many. */
static struct text_stream *stream_of(struct converter *converter, struct span buffer, int cpu)
{
	struct text_stream **recent = &converter->recent_streams[cpu % RECENT];

	if (!span_is_empty(buffer))
		return search_streams(converter, buffer, cpu);
	if (!*recent || (*recent)->cpu != cpu)
		*recent = search_streams(converter, buffer, cpu);
	return *recent;
}

static struct listed_thread *thread_of(struct converter *converter, int32_t tid)
{
	struct listed_thread **recent = &converter->recent_threads[(uint32_t)tid % RECENT];

	if (!*recent || (*recent)->tid != tid)
		*recent = &capture_thread(converter->conversion.capture, tid)->thread;
	return *recent;
}

static void learn(struct conversion *conversion, const struct line_context *context)
{
	struct converter *converter = converter_of(conversion);
	struct listed_thread *thread = thread_of(converter, context->tid);

	if (!thread->name && !span_is_empty(context->task))
		capture_name_thread(conversion->capture, context->tid, context->task);
	if (!thread->tgid)
		thread->tgid = context->tgid;
	converter->lacks_flags |= !context->has_flags;
	converter->counts_ticks |= context->is_count;
	converter->lacks_unused_arguments |= conversion->event.lacks_unused_argument;
	text_formats_learn(&conversion->formats, &conversion->event,
			   conversion->line.is_unfinished);
}

bool conversion_add_event(struct conversion *conversion, const struct line_context *context)
{
	struct converter *converter = converter_of(conversion);
	struct text_stream *stream = stream_of(converter, context->buffer, context->cpu);
	struct strbuf *record = &converter->record;

	if (!stream)
		return false;
	learn(conversion, context);
	stream->event_count++;
	if (conversion_is_stale(conversion))
		return true;
	if (!text_formats_encode(&conversion->formats, &conversion->event, context, record))
		return false;
	if (context->is_count || stream->last_time - context->timestamp > ROUNDING_ERROR)
		stream->last_time = context->timestamp;
	spill_add(converter->spill, stream->index,
		  &(struct record){ stream->last_time, (uint8_t *)record->bytes, record->length },
		  converter->diag);
	converter->event_count++;
	return true;
}

bool conversion_add_loss(struct conversion *conversion, struct span buffer, int cpu, uint64_t lost)
{
	struct converter *converter = converter_of(conversion);
	struct text_stream *stream = stream_of(converter, buffer, cpu);

	if (stream)
		spill_add_loss(converter->spill, stream->index, lost, converter->diag);
	return stream;
}

static double share_read(const struct line_reader *lines)
{
	return 1 - (double)span_length(lines->rest) / (double)lines->file->size;
}

static void close_spill(struct converter *converter)
{
	if (converter->spill)
		spill_reader(converter->spill)->close(spill_reader(converter->spill));
}

static int begin_pass(struct converter *converter)
{
	struct conversion *conversion = &converter->conversion;

	close_spill(converter);
	converter->spill = spill_create(NULL, 0, converter->diag);
	table_free(&converter->streams);
	memset(converter->recent_streams, 0, sizeof(converter->recent_streams));
	converter->event_count = converter->unreadable_count = conversion->overwritten = 0;
	conversion->formats.is_stale = false;
	lines_begin(&conversion->lines, &conversion->capture->file);
	converter->parser->begin_pass(converter->parser, conversion);
	return converter->spill ? 0 : -1;
}

static void read_line(struct converter *converter)
{
	const struct text_line *line = &converter->conversion.line;

	if (span_length(line->text) <= MAX_LINE_LENGTH &&
	    converter->parser->read_line(converter->parser, &converter->conversion))
		return;
	if (converter->unreadable_count < LINES_SHOWN)
		converter->unreadable[converter->unreadable_count] = *line;
	converter->unreadable_count++;
}

/* A first pass that goes stale early is not worth finishing. */
static int run_pass(struct converter *converter, bool is_first)
{
	struct conversion *conversion = &converter->conversion;
	double preamble = 0; /* the share before the first event, such as a page's viewer */

	if (begin_pass(converter) < 0)
		return -1;
	for (size_t i = 0;
	     !diag_failed(converter->diag) && lines_next(&conversion->lines, &conversion->line);
	     i++) {
		if (i % PROGRESS_STEP == 0) {
			double share = share_read(&conversion->lines);

			input_file_note_progress(conversion->lines.file, share, converter->diag);
			if (!converter->streams.count)
				preamble = share;

			bool is_early = (share - preamble) * EARLY_PART <= 1 - preamble;

			if (is_first && !is_early && conversion_is_stale(conversion))
				break;
			is_first &= is_early;
		}
		read_line(converter);
	}
	return diag_failed(converter->diag) ? -1 : 0;
}

static void show_unreadable(const struct converter *converter, size_t most, struct diag *diag)
{
	for (size_t i = 0; i < MIN(converter->unreadable_count, most); i++) {
		struct span text = span_trim(converter->unreadable[i].text);

		diag_note(diag, NO_LOC, "line %" PRIu64 ": %.*s", converter->unreadable[i].number,
			  (int)MIN(span_length(text), COLUMNS_SHOWN), text.at);
	}
	if (converter->conversion.formats.has_undecoded_flags)
		diag_note(
			diag, NO_LOC,
			"the numbers of O_DIRECTORY and four other flags depend on the processor, "
			"which this text does not show; a trace.dat has the numbers");
	if (converter->unreadable_count && converter->parser->advice)
		diag_note(diag, NO_LOC, "%s", converter->parser->advice);
}

static void warn(struct converter *converter)
{
	const struct conversion *conversion = &converter->conversion;
	struct capture_file *capture = conversion->capture;
	const char *doubt = task_state_doubt(&conversion->formats.state_clues);

	if (conversion->overwritten)
		capture_warn(capture,
			     "%" PRIu64 " older events were overwritten before it was saved",
			     conversion->overwritten);
	if (converter->counts_ticks)
		capture_warn(capture, "times are a clock's counts, not nanoseconds");
	if (converter->lacks_unused_arguments)
		capture_warn(capture, "arguments that an openat or a futex does not use are not in "
				      "the text, and read as 0");
	if (doubt)
		capture_warn(capture, "%s", doubt);
}

static int report(struct converter *converter)
{
	struct capture_file *capture = converter->conversion.capture;
	const char *if_empty = converter->parser->if_empty;
	uint64_t unreadable = converter->unreadable_count;
	DIAG(damage);

	if (!converter->event_count && (unreadable || if_empty)) {
		diag_fail(converter->diag, "%s %s", capture->file.name,
			  if_empty ?: "has no line that reads as an event");
		show_unreadable(converter, 1, converter->diag);
		return -1;
	}
	if (unreadable) {
		diag_fail(&damage, "%s: %" PRIu64 " %s not understood, and left out",
			  capture->file.name, unreadable,
			  unreadable == 1 ? "line was" : "lines were");
		show_unreadable(converter, LINES_SHOWN, &damage);
		diag_add(&capture->damage, &damage);
	}
	warn(converter);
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
		if (converter->conversion.overwritten && stream->event_count >= most / FAR_FEWER)
			spill_begin_with_loss(converter->spill, stream->index);
}

static int convert(struct converter *converter)
{
	struct capture_file *capture = converter->conversion.capture;
	struct text_formats *formats = &converter->conversion.formats;
	struct strbuf *kallsyms = &formats->symbols.kallsyms;

	for (bool is_first = true; is_first || formats->is_stale; is_first = false)
		if (run_pass(converter, is_first) < 0)
			return -1;
	if (converter->parser->finish)
		converter->parser->finish(converter->parser, &converter->conversion);
	if (converter->lacks_flags)
		capture->recording.lacks.flags = "the text does not say what ran in an interrupt";
	mark_overwritten(converter);
	if (spill_finish(converter->spill, converter->diag) < 0)
		return -1;
	text_formats_publish(formats, &capture->catalog, &capture->arena);
	text_symbols_finish(&formats->symbols);
	if (kallsyms->length) {
		capture->recording.kallsyms =
			arena_copy(&capture->arena, kallsyms->bytes, kallsyms->length);
		capture->recording.kallsyms_size = kallsyms->length;
	}
	return report(converter);
}

struct format_reader *convert_text(struct capture_file *capture, struct text_parser *parser,
				   struct diag *diag)
{
	struct converter converter = {
		.conversion.capture = capture,
		.parser = parser,
		.diag = diag,
		.buffers = TABLE_OF(unsigned),
		.streams = TABLE_OF(struct text_stream),
	};

	message_parser_init(&converter.conversion.messages, &converter.conversion.lines);
	text_formats_init(&converter.conversion.formats);

	bool is_converted = convert(&converter) == 0;

	message_parser_free(&converter.conversion.messages);
	text_formats_free(&converter.conversion.formats);
	table_free(&converter.buffers);
	table_free(&converter.streams);
	strbuf_free(&converter.record);
	if (is_converted)
		return spill_reader(converter.spill);
	close_spill(&converter);
	return NULL;
}
