/*
 * census.c - which events a recording holds, and what its threads were called at first.
 *
 * A file lists each thread under the last name that the kernel saw. The name at the start is the
 * one in the earliest record that has one; if an exec comes before any, it is unknown.
 */
#include "backend-tracefs/offline/census.h"

#include "backend-tracefs/stream/byte_order.h"

enum {
	EVENT_IDS = 1 << 16
};

/* A walk over every batch of every stream, one stream after another. */
struct pass {
	struct format_reader *reader;
	size_t next_index;
	struct stream *stream;
};

struct census {
	struct pass pass; /* goes only as far as the questions so far have needed */
	bool is_held[EVENT_IDS];
};

/* Damage is left for the recording's own sources to report. */
static bool pass_next(struct pass *pass, struct record_batch *batch)
{
	while (pass->stream || pass->next_index < pass->reader->stream_count) {
		DIAG(ignored);

		if (!pass->stream)
			pass->stream = pass->reader->open_stream(pass->reader, pass->next_index++);
		if (pass->stream->source.next(&pass->stream->source, batch, &ignored) ==
		    SOURCE_BATCH)
			return true;
		pass->stream->close(pass->stream);
		pass->stream = NULL;
	}
	return false;
}

/* 0, which no event has, for a record too short to say. */
static uint16_t event_id(const struct catalog *catalog, const struct record *record)
{
	return record->size < sizeof(uint16_t) ? 0 : load_16(record->data, catalog->is_swapped);
}

bool census_holds(struct recording *recording, const struct event_format *event)
{
	struct capture *capture = CONTAINER_OF(recording, struct capture, recording);
	struct record_batch batch;

	if (event->id >= EVENT_IDS)
		return false;
	if (!capture->census) {
		capture->census = xcalloc(1, sizeof(*capture->census));
		capture->census->pass.reader = capture->reader;
	}

	struct census *census = capture->census;

	while (!census->is_held[event->id] && pass_next(&census->pass, &batch))
		for (size_t i = 0; i < batch.count; i++)
			census->is_held[event_id(recording->catalog, &batch.records[i])] = true;
	return census->is_held[event->id];
}

void census_free(struct census *census)
{
	if (census && census->pass.stream)
		census->pass.stream->close(census->pass.stream);
	free(census);
}

/* An event that names a thread, or with no `name` shows that it has just lost its name. */
static const struct witness {
	const char *system, *event;
	const char *tid; /* the record's own thread if the event has no such field */
	const char *name;
	const char *only_if_zero;
} witnesses[] = {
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

struct bound_witness {
	const struct event_format *format;
	const struct event_field *tid, *name, *only_if_zero;
};

static const struct event_field *scalar_field(const struct event_format *format, const char *name)
{
	const struct event_field *field = name ? event_field_find(format, name) : NULL;

	return field && field->storage == FIELD_SCALAR ? field : NULL;
}

static bool bind_witness(struct catalog *catalog, const struct witness *witness,
			 struct bound_witness *bound)
{
	DIAG(ignored);

	bound->format = catalog->find(catalog, witness->system, witness->event, &ignored);
	if (!bound->format || bound->format->id >= EVENT_IDS)
		return false;
	bound->tid = scalar_field(bound->format, witness->tid) ?: &bound->format->common_pid;
	bound->name = witness->name ? event_field_find(bound->format, witness->name) : NULL;
	bound->only_if_zero = scalar_field(bound->format, witness->only_if_zero);
	return !witness->name || (bound->name && bound->name->is_text);
}

static void hear(struct capture *capture, const struct bound_witness *witness,
		 const struct record *record)
{
	if (record->size < witness->format->fixed_size ||
	    (witness->only_if_zero && event_field_value(witness->only_if_zero, record->data)))
		return;

	int32_t tid = event_field_value(witness->tid, record->data);
	struct thread_facts *facts = capture_thread(capture, tid);
	const char *name = NULL;
	uint32_t size;

	if (facts->is_dated && facts->date <= record->timestamp)
		return;
	facts->is_dated = true;
	facts->date = record->timestamp;
	if (witness->name)
		name = (const char *)event_field_bytes(witness->name, record->data, record->size,
						       &size);
	if (name)
		capture_name_thread(capture, tid,
				    (struct span){ name, name + strnlen(name, size) });
	else
		facts->thread.name = NULL;
}

static void date_names(struct capture *capture)
{
	struct catalog *catalog = capture->recording.catalog;
	autofree bool *is_witness = xcalloc(EVENT_IDS, sizeof(bool));
	struct bound_witness bound[COUNT_OF(witnesses)];
	struct pass pass = { .reader = capture->reader };
	struct record_batch batch;
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(witnesses); i++)
		if (bind_witness(catalog, &witnesses[i], &bound[count]))
			is_witness[bound[count++].format->id] = true;
	while (count && pass_next(&pass, &batch)) {
		for (size_t i = 0; i < batch.count; i++) {
			uint16_t id = event_id(catalog, &batch.records[i]);

			for (size_t w = 0; is_witness[id] && w < count; w++)
				if (bound[w].format->id == id)
					hear(capture, &bound[w], &batch.records[i]);
		}
	}
}

void census_list_threads(struct recording *recording)
{
	struct capture *capture = CONTAINER_OF(recording, struct capture, recording);
	struct thread_facts *facts;

	if (recording->threads.count)
		return;
	date_names(capture);
	/* Thread 0 is a different one on each CPU. */
	table_each(facts, &capture->threads)
		if (facts->thread.tid > 0)
			vec_push(&recording->threads, facts->thread);
}
