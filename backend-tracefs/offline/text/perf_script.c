#include "backend-tracefs/offline/text/perf_script.h"

#include <ctype.h>

#include "backend-tracefs/events/samples.h"
#include "backend-tracefs/offline/text/perf_frames.h"
#include "backend-tracefs/offline/text/perf_lines.h"

/* One of perf's events, such as "cycles:u" or "sched:sched_switch". */
struct perf_kind {
	const char *system;
	const char *sample_name; /* NULL for a tracepoint */
};

/* What the records have last said of a thread. */
struct announced {
	struct span name;
	int32_t tgid;
	uint64_t epoch;
};

struct perf_script {
	struct text_parser parser;
	struct table kinds;	   /* by perf's name */
	struct table sample_names; /* that are taken */
	struct table threads;	   /* of struct announced, by tid */
	uint64_t epoch;		   /* a new one begins where an id may have been used again */
	struct perf_frames frames;
	struct strbuf sampled; /* the tracepoints that the header says perf sampled */
};

static bool has_whole_frame(struct span text)
{
	struct perf_frame frame;

	return perf_parse_frame(text, &frame) && frame.has_path_column;
}

/* Much prose would read as "name 12 event:". */
bool is_perf_sample(struct span line, struct span following)
{
	struct perf_line sample;

	if (span_starts_with(line, "#") || !perf_parse_line(line, &sample))
		return false;
	if (!sample.context.lacks_time && !span_is_empty(sample.event))
		return true;
	if (span_is_empty(sample.rest))
		return span_starts_with(following, "\t") && !sample.context.lacks_time
			       ? true
			       : has_whole_frame(take_line(&following));
	return has_whole_frame(sample.rest);
}

static bool has_only(struct span text, const char *letters)
{
	for (; !span_is_empty(text); text.at++)
		if (!*text.at || !strchr(letters, *text.at))
			return false;
	return true;
}

static const char *as_identifier(struct arena *arena, struct span text)
{
	if (span_is_empty(text))
		return "sample";

	char *name = arena_strndup(arena, text.at, span_length(text));

	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) || *at == '_' ? *at : '_';
	return *name ? name : "sample";
}

/* A sample's name is without its modifiers, unless it takes them to tell it from another. */
static const struct perf_kind *kind_of(struct perf_script *script, struct arena *arena,
				       struct span event)
{
	bool is_new;
	struct perf_kind *kind = table_insert(&script->kinds, span_is_empty(event) ? "" : event.at,
					      span_length(event), &is_new);
	struct span second = event, first = span_take_until(&second, ':');

	if (!is_new)
		return kind;
	if (!has_only(second, "ukhpPGHSDIWebR") && !span_equals(first, "mem")) {
		kind->system = as_identifier(arena, first);
		return kind;
	}
	span_drop_suffix(&first, "/");
	*kind = (struct perf_kind){ SAMPLE_SYSTEM, as_identifier(arena, first) };
	table_insert(&script->sample_names, kind->sample_name, strlen(kind->sample_name), &is_new);
	if (!is_new)
		kind->sample_name = as_identifier(arena, event);
	return kind;
}

static bool is_frame_line(struct span line, bool follows_frame)
{
	struct perf_line sample;

	if (span_starts_with(line, "\t"))
		return true;
	return !perf_parse_line(line, &sample) &&
	       (has_whole_frame(line) || (follows_frame && span_starts_with(line, " ")));
}

/* Returns whether a blank line ends them, as it does every stack, even an empty one. */
static bool take_frame_lines(struct line_reader *reader, struct span *frames)
{
	*frames = (struct span){ reader->rest.at, reader->rest.at };
	for (; !span_is_empty(reader->rest); reader->count++) {
		struct span ahead = reader->rest, line = take_line(&ahead);

		if (span_is_empty(span_trim(line)))
			return true;
		if (!is_frame_line(line, !span_is_empty(*frames)))
			break;
		reader->rest = ahead;
		frames->end = ahead.at;
	}
	return false;
}

/* An editor may have taken the last blank line, but not the end of a frame. */
static bool is_cut_in(const struct conversion *conversion, struct span frames)
{
	const struct line_reader *lines = &conversion->lines;

	return span_is_empty(lines->rest) &&
	       (lines->file->is_cut ||
		(!span_is_empty(frames) && frames.end[-1] != '\n' && frames.end[-1] != ')'));
}

/* perf prints each thread under the name that it had at the time, which no table could know. */
static bool announce_thread(struct perf_script *script, struct conversion *conversion,
			    const struct line_context *context)
{
	struct announced *last =
		table_insert(&script->threads, &context->tid, sizeof(context->tid), NULL);
	struct text_event *event = &conversion->event;

	if (last->epoch == script->epoch && last->tgid == context->tgid &&
	    span_is_same(last->name, context->task))
		return true;
	*last = (struct announced){ context->task, context->tgid, script->epoch };
	event_begin(event, SAMPLE_SYSTEM, span_of(THREAD_EVENT));
	event->is_system_given = event->is_unlisted = true;
	event_add_number(event, "pid", VALUE_PID, context->tgid);
	event_add_text(event, "comm", VALUE_STRING, context->task);
	return conversion_add_event(conversion, context);
}

static void make_sample(const struct perf_script *script, const char *name,
			const struct perf_line *line, bool has_address, struct text_event *event)
{
	const struct perf_frames *frames = &script->frames;
	uint64_t address = frames->addresses.count ? *frames->addresses.items : 0;

	event_begin(event, SAMPLE_SYSTEM, span_of(name));
	if (has_address) {
		event_add_number(event, "kernel_ip", VALUE_U64, frames->kernel_depth ? address : 0);
		event_add_number(event, "user_ip", VALUE_U64, frames->kernel_depth ? 0 : address);
	}
	if (line->has_period)
		event_add_number(event, "period", VALUE_U64, line->period);
}

static bool make_tracepoint(struct perf_script *script, struct conversion *conversion,
			    const struct perf_line *line)
{
	struct span text = { line->event.at, conversion->line.text.end };

	span_take_until(&text, ':');
	script->epoch +=
		span_starts_with(text, "sched_process_") || span_starts_with(text, "task_");
	/* With -c or -F, perf keeps only one hit in so many. */
	if (line->has_period && line->period > 1)
		conversion_add_loss(conversion, line->context.buffer, line->context.cpu,
				    line->period - 1);
	return message_parse(&conversion->messages, text, &line->context, &conversion->event);
}

static bool read_event(struct perf_script *script, struct conversion *conversion,
		       const struct perf_line *line)
{
	const struct perf_kind *kind = kind_of(script, &conversion->capture->arena, line->event);
	struct text_event *event = &conversion->event;
	bool is_flat = kind->sample_name && !span_is_empty(line->rest);
	struct span frames = line->rest;
	bool is_ended = is_flat || take_frame_lines(&conversion->lines, &frames);

	if ((!is_ended && is_cut_in(conversion, frames)) ||
	    (!conversion_is_stale(conversion) &&
	     !perf_frames_read(&script->frames, conversion, frames)) ||
	    !announce_thread(script, conversion, &line->context))
		return false;
	if (kind->sample_name)
		make_sample(script, kind->sample_name, line, is_ended || !span_is_empty(frames),
			    event);
	else if (!make_tracepoint(script, conversion, line))
		return false;
	event->system = kind->system;
	event->is_system_given = true;
	if (!is_flat && !span_is_empty(frames))
		event->callchain = (struct text_callchain){ true, script->frames.addresses.items,
							    script->frames.addresses.count,
							    script->frames.kernel_depth };
	return conversion_add_event(conversion, &line->context);
}

/* Those of --show-lost-events, --show-task-events and the like. */
static bool read_side_record(struct conversion *conversion, const struct perf_line *line)
{
	struct span text = line->rest;
	uint64_t lost = 0;

	if (!span_starts_with(line->event, "PERF_RECORD_LOST"))
		return true;
	if (span_take(&text, "lost ") || span_find_after(text, "lost samples :", &text))
		span_take_digits(&text, 10, &lost);
	return conversion_add_loss(conversion, line->context.buffer, line->context.cpu, lost);
}

/* With -c or -F, perf keeps only one hit of a tracepoint in so many, and its lines need not say so.
 */
static void read_attributes(struct perf_script *script, struct span text)
{
	struct span name = span_take_until(&text, ','), rest;
	uint64_t period;

	if (span_find_after(text, " type = 2,", &rest) &&
	    span_find_after(text, "sample_freq } = ", &rest) &&
	    span_take_digits(&rest, 10, &period) &&
	    (period > 1 || span_find_after(text, " freq = 1", &rest)))
		strbuf_printf(&script->sampled, "%s%.*s", script->sampled.length ? ", " : "",
			      SPAN_ARGS(name));
}

static void read_header(struct perf_script *script, struct capture_file *capture, struct span text)
{
	if (span_take(&text, "# event : name = "))
		read_attributes(script, text);
	else if (span_take(&text, "# os release : "))
		capture_name_kernel(capture, text);
	else if (span_take(&text, "# arch : ") && !capture->catalog.catalog.machine)
		capture->catalog.catalog.machine = as_identifier(&capture->arena, text);
}

static bool read_line(struct text_parser *parser, struct conversion *conversion)
{
	struct perf_script *script = CONTAINER_OF(parser, struct perf_script, parser);
	struct recording *recording = &conversion->capture->recording;
	struct span text = span_trim(conversion->line.text);
	struct perf_line line;

	if (span_is_empty(text) || span_equals(text, "#") || span_starts_with(text, "# ") ||
	    span_starts_with(text, "PERF_RECORD_")) {
		read_header(script, conversion->capture, text);
		return true;
	}
	if (!perf_parse_line(text, &line))
		return false;
	if (span_starts_with(line.event, "PERF_RECORD_"))
		return read_side_record(conversion, &line);
	if (!line.has_cpu)
		recording->lacks.cpu =
			"the text has no CPUs, which `perf record --sample-cpu` saves";
	if (line.context.lacks_time) {
		recording->lacks.time = "the text has no times, which `perf record -T` saves";
		line.context.timestamp = conversion_stand_in_time(conversion);
	}
	return read_event(script, conversion, &line);
}

static void begin_pass(struct text_parser *parser, UNUSED struct conversion *conversion)
{
	struct perf_script *script = CONTAINER_OF(parser, struct perf_script, parser);

	table_free(&script->threads);
	strbuf_truncate(&script->sampled, 0);
}

struct format_reader *perf_script_open(struct capture_file *capture, struct diag *diag)
{
	struct perf_script script = {
		{ read_line, begin_pass, .if_empty = "has no whole sample" },
		.kinds = TABLE_OF(struct perf_kind),
		.sample_names = TABLE_OF(bool),
		.threads = TABLE_OF(struct announced),
		.epoch = 1,
		.frames.user_symbols = TABLE_OF(uint64_t),
	};
	struct format_reader *reader = convert_text(capture, &script.parser, diag);

	if (reader && script.sampled.length)
		capture_warn(capture,
			     "perf's -F or -c kept only some hits of these, so their counts are "
			     "too low: %s",
			     script.sampled.bytes);
	strbuf_free(&script.sampled);
	table_free(&script.kinds);
	table_free(&script.threads);
	table_free(&script.sample_names);
	perf_frames_free(&script.frames);
	return reader;
}
