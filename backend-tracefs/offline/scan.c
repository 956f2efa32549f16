/*
 * scan.c - reads through a recording to learn which events it holds, and what its threads were
 * called at first.
 *
 * A file lists each thread under the last name that the kernel saw, so a bash that went on to exec
 * ls is listed as ls. The name at the start is the one in the earliest record that has one, such as
 * sched_switch's prev_comm; if an exec comes before any, it is unknown.
 */
#include "backend-tracefs/offline/scan.h"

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

/* An event that names a thread, or with no `name` shows that it has just lost its name. */
static const struct name_source {
	const char *system, *event;
	const char *tid; /* the record's own thread if the event has no such field */
	const char *name;
	const char *only_if_zero;
} name_sources[] = {
	{ "task", "task_rename", "pid", "oldcomm", NULL },
	{ "task", "task_newtask", "pid", "comm", NULL },
	{ "sched", "sched_switch", "prev_pid", "prev_comm", NULL },
	{ "sched", "sched_switch", "next_pid", "next_comm", NULL },
	{ "sched", "sched_process_fork", "parent_pid", "parent_comm", NULL },
	{ "sched", "sched_process_fork", "child_pid", "child_comm", NULL },
	{ "sched", "sched_process_exit", "pid", "comm", NULL },
	{ "sched", "sched_waking", "pid", "comm", NULL },
	{ "sched", "sched_wakeup", "pid", "comm", NULL },
	{ "sched", "sched_wakeup_new", "pid", "comm", NULL },
	{ "sched", "sched_migrate_task", "pid", "comm", NULL },
	{ "sched", "sched_stat_runtime", "pid", "comm", NULL },
	{ "sched", "sched_prepare_exec", "pid", "comm", NULL },
	{ "sched", "sched_process_exec", "old_pid", NULL, NULL },
	{ "syscalls", "sys_exit_execve", "pid", NULL, "ret" },
	{ "syscalls", "sys_exit_execveat", "pid", NULL, "ret" },
};

struct bound_name_source {
	const struct event_format *format;
	const struct event_field *tid, *name, *only_if_zero;
};

enum presence {
	UNSEEN,
	HELD,
	HELD_WITH_NAMES
};

/* One pass answers every question. It goes only as far as those so far have needed. */
struct scan {
	struct pass pass;
	struct bound_name_source name_sources[COUNT_OF(name_sources)];
	size_t name_source_count;
	uint8_t presence[EVENT_IDS];
};

static const struct event_field *scalar_field(const struct event_format *format, const char *name)
{
	const struct event_field *field = name ? event_field_find(format, name) : NULL;

	return field && field->storage == FIELD_SCALAR ? field : NULL;
}

static bool bind_name_source(struct catalog *catalog, const struct name_source *source,
			     struct bound_name_source *bound)
{
	DIAG(ignored);

	bound->format = catalog->find(catalog, source->system, source->event, &ignored);
	if (!bound->format || bound->format->id >= EVENT_IDS)
		return false;
	bound->tid = scalar_field(bound->format, source->tid) ?: &bound->format->common_pid;
	bound->name = source->name ? event_field_find(bound->format, source->name) : NULL;
	bound->only_if_zero = scalar_field(bound->format, source->only_if_zero);
	return !source->name || (bound->name && bound->name->is_text);
}

static void note_name(struct capture_file *capture, const struct bound_name_source *source,
		      const struct record *record)
{
	if (record->size < source->format->fixed_size ||
	    (source->only_if_zero && event_field_value(source->only_if_zero, record->data)))
		return;

	int32_t tid = event_field_value(source->tid, record->data);
	struct thread_facts *facts = capture_thread(capture, tid);
	const char *name = NULL;
	uint32_t size;

	if (facts->is_dated && facts->date <= record->timestamp)
		return;
	facts->is_dated = true;
	facts->date = record->timestamp;
	if (source->name)
		name = (const char *)event_field_bytes(source->name, record->data, record->size,
						       &size);
	if (name)
		capture_name_thread(capture, tid,
				    (struct span){ name, name + strnlen(name, size) });
	else
		facts->thread.name = NULL;
}

static struct scan *scan_of(struct capture_file *capture)
{
	if (capture->scan)
		return capture->scan;

	struct scan *scan = capture->scan = xcalloc(1, sizeof(*scan));

	scan->pass.reader = capture->reader;
	for (size_t i = 0; i < COUNT_OF(name_sources); i++)
		scan->name_source_count +=
			bind_name_source(capture->recording.catalog, &name_sources[i],
					 &scan->name_sources[scan->name_source_count]);
	return scan;
}

static void examine(struct capture_file *capture, uint16_t id, const struct record *record)
{
	struct scan *scan = capture->scan;

	scan->presence[id] = HELD;
	for (size_t i = 0; i < scan->name_source_count; i++) {
		if (scan->name_sources[i].format->id == id) {
			scan->presence[id] = HELD_WITH_NAMES;
			note_name(capture, &scan->name_sources[i], record);
		}
	}
}

/* Returns false at the end of the recording. */
static bool scan_batch(struct capture_file *capture)
{
	struct scan *scan = capture->scan;
	bool is_swapped = capture->recording.catalog->is_swapped;
	struct record_batch batch;

	if (!pass_next(&scan->pass, &batch))
		return false;
	for (size_t i = 0; i < batch.count; i++) {
		uint16_t id = event_id(&batch.records[i], is_swapped);

		if (scan->presence[id] != HELD)
			examine(capture, id, &batch.records[i]);
	}
	return true;
}

bool scan_holds(struct recording *recording, const struct event_format *event)
{
	struct capture_file *capture = CONTAINER_OF(recording, struct capture_file, recording);
	const struct scan *scan = scan_of(capture);

	if (event->id >= EVENT_IDS)
		return false;
	while (scan->presence[event->id] == UNSEEN && scan_batch(capture))
		continue;
	return scan->presence[event->id] != UNSEEN;
}

int scan_check(struct recording *recording, struct diag *diag)
{
	struct capture_file *capture = CONTAINER_OF(recording, struct capture_file, recording);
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
	struct pass pass = {
		.reader = CONTAINER_OF(recording, struct capture_file, recording)->reader
	};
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
	if (scan && scan->pass.stream)
		scan->pass.stream->close(scan->pass.stream);
	free(scan);
}

void scan_list_threads(struct recording *recording)
{
	struct capture_file *capture = CONTAINER_OF(recording, struct capture_file, recording);
	struct thread_facts *facts;

	if (recording->threads.count)
		return;
	while (scan_of(capture)->name_source_count && scan_batch(capture))
		continue;
	/* Thread 0 is a different one on each CPU. */
	table_each(facts, &capture->threads)
		if (facts->thread.tid > 0)
			vec_push(&recording->threads, facts->thread);
}
