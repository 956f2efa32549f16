/*
 * scan.c - any record of a file may be the first of its event, or the first to name a thread.
 *
 * Each stream has a second reading, which goes only as far as the questions so far have needed.
 * The replay's own reading is examined too, so the second one usually stops near the start.
 */
#include "backend-tracefs/offline/scan.h"

#include <sys/param.h>

#include "backend-tracefs/offline/first_names.h"
#include "backend-tracefs/stream/byte_order.h"

enum {
	EVENT_IDS = 1 << 16
};

/* A walk over every batch of every stream, one stream after another. */
struct pass {
	struct format_reader *reader;
	size_t next_index;
	struct stream *stream;
	struct diag *damage; /* or NULL */
};

/* Damage is usually left for the recording's own sources to report. */
static bool pass_next(struct pass *pass, struct record_batch *batch)
{
	while (pass->stream || pass->next_index < pass->reader->stream_count) {
		DIAG(ignored);

		if (!pass->stream)
			pass->stream = pass->reader->open_stream(pass->reader, pass->next_index++);
		if (pass->stream->source.next(&pass->stream->source, batch,
					      pass->damage ? pass->damage : &ignored) ==
		    SOURCE_BATCH)
			return true;
		pass->stream->close(pass->stream);
		pass->stream = NULL;
	}
	return false;
}

/* 0, which no event has, for a record too short to say. */
static uint16_t event_id(const struct record *record, bool is_swapped)
{
	return record->size < sizeof(uint16_t) ? 0 : load_16(record->data, is_swapped);
}

enum {
	UNSEEN = NAMES_NO_THREAD + 1
};

/* How far one stream has been examined, by either reading. */
struct progress {
	struct stream *second_reading; /* or NULL */
	uint64_t time;		       /* of the last record */
	bool has_ended;
};

struct scan {
	struct first_names *names; /* or NULL */
	bool follows_names;	   /* one has been asked for, so others will be */
	struct progress *streams;
	size_t stream_count, unended_count;
	uint8_t events[EVENT_IDS]; /* by stored_id(): UNSEEN, or as first_names_find_event() says */
};

/* The replay's own reading. */
struct examined_stream {
	struct stream stream;
	struct stream *inner;
	struct capture_file *capture;
	size_t index;
	bool has_skipped; /* records that came before the first question of a name */
};

static struct capture_file *capture_of(struct recording *recording)
{
	return CONTAINER_OF(recording, struct capture_file, recording);
}

static struct scan *scan_of(struct capture_file *capture)
{
	if (capture->scan)
		return capture->scan;

	struct scan *scan = capture->scan = xcalloc(1, sizeof(*scan));

	memset(scan->events, UNSEEN, sizeof(scan->events));
	scan->names = first_names_create(capture);
	scan->stream_count = scan->unended_count = capture->reader->stream_count;
	scan->streams = xcalloc(scan->stream_count, sizeof(*scan->streams));
	return scan;
}

/* An id as it lies in a record. */
static uint16_t stored_id(const struct capture_file *capture, uint16_t id)
{
	return capture->recording.catalog->is_swapped ? bswap_16(id) : id;
}

static OUT_OF_LINE void examine(struct capture_file *capture, const struct record *record,
				size_t stream)
{
	struct scan *scan = capture->scan;
	uint16_t id = event_id(record, capture->recording.catalog->is_swapped);
	uint8_t *event = &scan->events[stored_id(capture, id)];

	if (*event == UNSEEN)
		*event = first_names_find_event(scan->names, id);
	if (*event != NAMES_NO_THREAD)
		first_names_note(scan->names, *event, record, stream);
}

static void examine_batch(struct capture_file *capture, struct record_batch batch, size_t stream)
{
	const uint8_t *events = capture->scan->events;

	for (const struct record *r = batch.records; r < batch.records + batch.count; r++)
		if (r->size < sizeof(uint16_t) ||
		    events[load_16(r->data, false)] != NAMES_NO_THREAD)
			examine(capture, r, stream);
}

static void close_second_reading(struct progress *progress)
{
	if (progress->second_reading)
		progress->second_reading->close(progress->second_reading);
	progress->second_reading = NULL;
}

static void take_batch(struct capture_file *capture, size_t stream, enum source_status status,
		       const struct record_batch *batch)
{
	struct scan *scan = capture->scan;
	struct progress *progress = &scan->streams[stream];

	if (progress->has_ended)
		return;
	if (status != SOURCE_BATCH) {
		close_second_reading(progress);
		progress->has_ended = true;
		scan->unended_count--;
	} else if (batch->count) {
		examine_batch(capture, *batch, stream);
		progress->time = MAX(progress->time, batch->records[batch->count - 1].timestamp);
	}
}

/* Damage is left for the replay's own reading to report. */
static void read_ahead(struct capture_file *capture, size_t stream)
{
	struct progress *progress = &capture->scan->streams[stream];
	struct record_batch batch = { 0 };
	DIAG(ignored);

	if (progress->has_ended)
		return;
	if (!progress->second_reading)
		progress->second_reading = capture->reader->open_stream(capture->reader, stream);

	struct record_source *source = &progress->second_reading->source;

	take_batch(capture, stream, source->next(source, &batch, &ignored), &batch);
}

/* Returns false if there was nothing left. */
static bool read_all_ahead(struct capture_file *capture)
{
	bool has_more = capture->scan->unended_count;

	for (size_t i = 0; has_more && i < capture->scan->stream_count; i++)
		read_ahead(capture, i);
	return has_more;
}

static enum source_status next_examined(struct record_source *source, struct record_batch *batch,
					struct diag *diag)
{
	struct examined_stream *stream =
		CONTAINER_OF(source, struct examined_stream, stream.source);
	struct record_source *inner = &stream->inner->source;
	enum source_status status = inner->next(inner, batch, diag);

	source->size = inner->size;
	source->size_read = inner->size_read;
	stream->has_skipped |= !stream->capture->scan || !stream->capture->scan->follows_names;
	if (!stream->has_skipped)
		take_batch(stream->capture, stream->index, status, batch);
	return status;
}

static void close_examined(struct stream *base)
{
	struct examined_stream *stream = CONTAINER_OF(base, struct examined_stream, stream);

	stream->inner->close(stream->inner);
	free(stream);
}

struct stream *scan_open_stream(struct capture_file *capture, size_t index)
{
	struct examined_stream *stream = xmalloc(sizeof(*stream));
	struct stream *inner = capture->reader->open_stream(capture->reader, index);

	*stream = (struct examined_stream){
		{ inner->source, close_examined }, inner, capture, .index = index
	};
	stream->stream.source.next = next_examined;
	return &stream->stream;
}

bool scan_holds(struct recording *recording, const struct event_format *event)
{
	struct capture_file *capture = capture_of(recording);
	const uint8_t *seen = &scan_of(capture)->events[stored_id(capture, event->id)];

	if (event->id >= EVENT_IDS)
		return false;
	while (*seen == UNSEEN && read_all_ahead(capture))
		continue;
	return *seen != UNSEEN;
}

const struct listed_thread *scan_find_thread(struct recording *recording, int32_t tid)
{
	struct capture_file *capture = capture_of(recording);
	struct scan *scan = scan_of(capture);
	const struct thread_facts *facts;

	scan->follows_names = true;
	/* Thread 0 is a different one on each CPU. */
	if (tid <= 0)
		return NULL;
	do
		facts = table_find(&capture->threads, &tid, sizeof(tid));
	while (scan->names && !(facts && facts->is_dated) && read_all_ahead(capture));
	for (size_t i = 0; facts && facts->is_dated && i < scan->stream_count; i++)
		while (!scan->streams[i].has_ended && scan->streams[i].time <= facts->date)
			read_ahead(capture, i);
	return facts ? &facts->thread : NULL;
}

int scan_check(struct recording *recording, struct diag *diag)
{
	struct capture_file *capture = capture_of(recording);
	struct pass pass = { .reader = capture->reader, .damage = diag };
	struct record_batch batch;

	if (diag_failed(&capture->damage))
		return diag_forward(diag, &capture->damage);
	while (pass_next(&pass, &batch))
		continue;
	return diag_failed(diag) ? -1 : 0;
}

void scan_each_record(struct recording *recording, const struct event_format *event,
		      record_visitor *visit, void *context)
{
	struct pass pass = { .reader = capture_of(recording)->reader };
	struct record_batch batch;

	while (pass_next(&pass, &batch)) {
		for (const struct record *r = batch.records; r < batch.records + batch.count; r++) {
			if (event_id(r, recording->catalog->is_swapped) == event->id &&
			    r->size >= event->fixed_size && !visit(context, r)) {
				pass.stream->close(pass.stream);
				return;
			}
		}
	}
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	for (size_t i = 0; i < scan->stream_count; i++)
		close_second_reading(&scan->streams[i]);
	free(scan->streams);
	free(scan);
}
