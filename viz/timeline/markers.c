/*
 * markers.c - what programs write to trace_marker. Android's atrace has these forms:
 *
 *   B|pid|name   E[|...]                  a slice of the thread
 *   S|pid|name|cookie   F|pid|name|cookie                   one that may overlap others
 *   G|pid|track|name|cookie   H|pid|track|[name|]cookie     the same, on a named track
 *   C|pid|name|value   I|pid|name   N|pid|track|name        a counter and two marks
 *
 * Any other text is a mark.
 */
#include <inttypes.h>

#include "backend-tracefs/offline/input/span.h"
#include "viz/timeline/drawers.h"

enum {
	MOST_ASYNC_SLICES = 1 << 16
};

/* Takes "|NUMBER" off the end. */
static bool drop_number(struct span *text, int64_t *number)
{
	const char *bar = memrchr(text->at, '|', span_length(*text));
	struct span digits = { bar ? bar + 1 : text->end, text->end };
	uint64_t bits;

	if (!span_take_number(&digits, 10, &bits) || !span_is_empty(digits))
		return false;
	*number = (int64_t)bits;
	text->end = bar;
	return true;
}

/* Its key is its process. */
static void draw_async(struct canvas *canvas, const struct open_slice *slice, bool is_cut)
{
	if (trace_events_shows(&canvas->events, slice->start, canvas->now))
		trace_async_slice(&canvas->events, canvas_process(canvas, (int32_t)slice->key),
				  &(struct slice){ "async", slice->name, slice->start, canvas->now,
						   .is_cut = is_cut });
}

void async_slices_cut(struct canvas *canvas)
{
	struct open_slice *slice;

	table_each(slice, &canvas->async_slices) {
		draw_async(canvas, slice, true);
		free(slice->name);
	}
	table_free(&canvas->async_slices);
}

static bool take_async(struct canvas *canvas, char letter, int32_t pid, struct span rest)
{
	bool has_track = letter == 'G' || letter == 'H', is_begin = letter == 'S' || letter == 'G';
	int64_t cookie;

	if (!drop_number(&rest, &cookie))
		return false;

	struct span identity = has_track ? span_take_until(&rest, '|') : rest;
	autofree char *key =
		xasprintf("%d %d %" PRId64 " %.*s", has_track, pid, cookie, SPAN_ARGS(identity));
	struct open_slice *slice = table_find(&canvas->async_slices, key, strlen(key));

	if (slice && !is_begin)
		draw_async(canvas, slice, false);
	if (slice) {
		canvas->left_out += is_begin;
		free(slice->name);
		table_remove(&canvas->async_slices, slice);
	}
	if (is_begin && canvas->async_slices.count == MOST_ASYNC_SLICES)
		canvas->left_out++;
	else if (is_begin && !canvas->cpus_in_gap)
		*(struct open_slice *)table_insert(&canvas->async_slices, key, strlen(key), NULL) =
			(struct open_slice){ canvas->now, pid,
					     xstrndup(rest.at, span_length(rest)) };
	return true;
}

static bool take_counter(struct canvas *canvas, int32_t pid, struct span rest)
{
	int64_t value;

	if (!drop_number(&rest, &value))
		return false;

	autofree char *name = xstrndup(rest.at, span_length(rest));

	return counter_set(canvas, pid, name, "value", value);
}

static void add_mark(struct canvas *canvas, const struct drawn_event *event, const char *text)
{
	struct owner *thread = canvas_thread(canvas, event->tid);

	canvas_mark(canvas, thread ?: event->cpu, thread ? LANE_SLICES : LANE_EVENTS,
		    &(struct slice){ "marker", text, .start = canvas->now });
}

/* `text` ends at a NUL. False if it is to be a mark. */
static bool take_atrace(struct canvas *canvas, const struct drawn_event *event, struct span text)
{
	struct owner *writer = canvas_thread(canvas, event->tid);
	struct owner *watched = canvas_watched_thread(canvas, event->tid);
	char letter = *text.at;
	uint64_t pid;

	if (writer && (span_equals(text, "E") || span_starts_with(text, "E|"))) {
		if (watched)
			lane_end(canvas, watched, LANE_SLICES, 0, NULL);
		return true;
	}
	text.at += !!letter;
	if (!span_take(&text, "|") || !span_take_digits(&text, 10, &pid) || pid >= ID_STEP ||
	    !span_take(&text, "|"))
		return false;
	if (writer && letter == 'B')
		writer->claimed_pid = writer->claimed_pid ?: (int32_t)pid;
	if (letter == 'N')
		span_take_until(&text, '|');
	if (letter == 'B' && watched)
		lane_begin(canvas, watched, LANE_SLICES, 0, text.at);
	else if (letter == 'I' || letter == 'N')
		add_mark(canvas, event, text.at);
	else if (letter == 'C')
		return take_counter(canvas, (int32_t)pid, text);
	else if (strchr("SFGH", letter))
		return take_async(canvas, letter, (int32_t)pid, text);
	else
		return letter == 'B' && writer;
	return true;
}

void draw_marker(struct canvas *canvas, const struct drawn_event *event)
{
	autofree char *text = event_text(event, event->drawer->fields[0]);
	size_t length = strlen(text);

	while (length && strchr("\r\n", text[length - 1]))
		text[--length] = '\0';
	if (!take_atrace(canvas, event, span_of(text)))
		add_mark(canvas, event, text);
}
