#include "viz/timeline/trace_events.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "viz/text/json_text.h"

static void write_line(struct trace_events *events)
{
	struct strbuf *line = &events->line;

	if (!events->write_error &&
	    fwrite(line->bytes, 1, line->length, events->out) < line->length)
		events->write_error = errno;
	strbuf_truncate(line, 0);
}

void trace_events_begin(struct trace_events *events)
{
	strbuf_puts(&events->line, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	write_line(events);
}

int trace_events_end(struct trace_events *events)
{
	strbuf_puts(&events->line, "\n]}\n");
	write_line(events);
	strbuf_free(&events->line);
	if (fclose(events->out) != 0 && !events->write_error)
		events->write_error = errno;
	events->out = NULL;
	errno = events->write_error;
	return errno ? -1 : 0;
}

static void add_text(struct strbuf *line, const char *before, const char *text)
{
	strbuf_puts(line, before);
	json_add_text(line, text, strlen(text));
}

/* The format counts microseconds. */
static void add_time(struct strbuf *line, const char *name, uint64_t time)
{
	strbuf_printf(line, ",\"%s\":%" PRIu64 ".%03u", name, time / 1000, (unsigned)(time % 1000));
}

static struct strbuf *begin_event(struct trace_events *events, char phase, struct track track,
				  const char *name)
{
	strbuf_printf(&events->line, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d",
		      events->count++ ? "," : "", phase, track.pid, track.tid);
	add_text(&events->line, ",\"name\":", name);
	return &events->line;
}

static void write_name(struct trace_events *events, struct track track, const char *kind,
		       const char *name)
{
	add_text(begin_event(events, 'M', track, kind), ",\"args\":{\"name\":", name);
	strbuf_puts(&events->line, "}}");
	write_line(events);
}

void trace_name_process(struct trace_events *events, int32_t pid, const char *name)
{
	write_name(events, (struct track){ pid, pid }, "process_name", name);
}

void trace_name_track(struct trace_events *events, struct track track, const char *name,
		      int64_t order)
{
	write_name(events, track, "thread_name", name);
	strbuf_printf(begin_event(events, 'M', track, "thread_sort_index"),
		      ",\"args\":{\"sort_index\":%" PRId64 "}}", order);
	write_line(events);
}

bool trace_events_shows(const struct trace_events *events, uint64_t start, uint64_t end)
{
	return start < events->to && (end > events->from || start >= events->from);
}

static void end_event(struct trace_events *events, const struct slice *slice)
{
	struct strbuf *line = &events->line;

	strbuf_printf(line, ",\"cat\":\"%s\"", slice->category);
	if (slice->arguments || slice->is_cut)
		strbuf_printf(line, ",\"args\":{%s%s%s}", slice->arguments ?: "",
			      slice->arguments && slice->is_cut ? "," : "",
			      slice->is_cut ? "\"cut\":true" : "");
	strbuf_putc(line, '}');
	write_line(events);
}

/* Records can be out of order, so the end may even be before the start. */
static struct slice clipped(const struct trace_events *events, const struct slice *slice)
{
	struct slice part = *slice;

	part.start = MAX(slice->start, events->from);
	part.end = MAX(MIN(slice->end, events->to), part.start);
	part.is_cut |= slice->start < events->from || slice->end > events->to;
	return part;
}

void trace_slice(struct trace_events *events, struct track track, const struct slice *slice)
{
	struct slice part = clipped(events, slice);

	if (!trace_events_shows(events, slice->start, slice->end))
		return;
	add_time(begin_event(events, 'X', track, part.name), "ts", part.start);
	add_time(&events->line, "dur", part.end - part.start);
	end_event(events, &part);
}

void trace_async_slice(struct trace_events *events, int32_t pid, const struct slice *slice)
{
	struct slice part = clipped(events, slice);

	if (!trace_events_shows(events, slice->start, slice->end))
		return;
	events->async_count++;
	for (const char *phase = "be"; *phase; phase++) {
		add_time(begin_event(events, *phase, (struct track){ pid, pid }, part.name), "ts",
			 *phase == 'b' ? part.start : part.end);
		strbuf_printf(&events->line, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}",
			      events->async_count);
		end_event(events, &part);
	}
}

void trace_instant(struct trace_events *events, struct track track, const struct slice *slice)
{
	if (!trace_events_shows(events, slice->start, slice->start))
		return;
	add_time(begin_event(events, 'i', track, slice->name), "ts", slice->start);
	strbuf_puts(&events->line, ",\"s\":\"t\"");
	end_event(events, slice);
}

void trace_counter(struct trace_events *events, int32_t pid, const char *name, const char *unit,
		   uint64_t time, int64_t value)
{
	add_time(begin_event(events, 'C', (struct track){ pid, pid }, name), "ts", time);
	strbuf_printf(&events->line, ",\"args\":{\"%s\":%" PRId64 "}}", unit, value);
	write_line(events);
}

void trace_add_number(struct strbuf *out, int64_t number, bool is_signed)
{
	const int64_t largest = INT64_C(1) << 53;
	bool is_exact = number <= largest && number >= (is_signed ? -largest : 0);

	strbuf_printf(out, is_exact ? "%" PRId64 : "\"0x%" PRIx64 "\"", number);
}
