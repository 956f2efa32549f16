#include "backend-tracefs/offline/first_names.h"

/*
 * An event that names a thread, or with no `name` shows that it has just lost its name. The rows of
 * one event stand together.
 */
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

enum {
	RECENT_THREADS = 256
};

struct first_names {
	struct capture_file *capture;
	struct bound_name_source sources[COUNT_OF(name_sources)];
	size_t count;
	struct thread_facts *recent[RECENT_THREADS]; /* by the low bits of the id; or NULL */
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
	if (!bound->format)
		return false;
	bound->tid = scalar_field(bound->format, source->tid) ?: &bound->format->common_pid;
	bound->name = source->name ? event_field_find(bound->format, source->name) : NULL;
	bound->only_if_zero = scalar_field(bound->format, source->only_if_zero);
	return !source->name || (bound->name && bound->name->is_text);
}

struct first_names *first_names_create(struct capture_file *capture)
{
	struct first_names *names = arena_new(&capture->arena, struct first_names);

	names->capture = capture;
	for (size_t i = 0; i < COUNT_OF(name_sources); i++)
		names->count += bind_name_source(capture->recording.catalog, &name_sources[i],
						 &names->sources[names->count]);
	return names->count ? names : NULL;
}

/* Equal times go by stream, as in the merge. */
static bool has_earlier_name(const struct thread_facts *facts, uint64_t time, size_t stream)
{
	return facts->is_dated &&
	       (facts->date < time || (facts->date == time && facts->stream <= stream));
}

static struct thread_facts *facts_of(struct first_names *names, int32_t tid)
{
	struct thread_facts **recent = &names->recent[(uint32_t)tid % RECENT_THREADS];

	if (!*recent || (*recent)->thread.tid != tid)
		*recent = capture_thread(names->capture, tid);
	return *recent;
}

static void note_name(struct first_names *names, const struct bound_name_source *source,
		      const struct record *record, size_t stream)
{
	if (record->size < source->format->fixed_size ||
	    (source->only_if_zero && event_field_value(source->only_if_zero, record->data)))
		return;

	int32_t tid = event_field_value(source->tid, record->data);
	struct thread_facts *facts = facts_of(names, tid);
	const char *name = NULL;
	uint32_t size;

	if (has_earlier_name(facts, record->timestamp, stream))
		return;
	facts->is_dated = true;
	facts->date = record->timestamp;
	facts->stream = stream;
	if (source->name)
		name = (const char *)event_field_bytes(source->name, record->data, record->size,
						       &size);
	if (name)
		capture_name_thread(names->capture, tid,
				    (struct span){ name, name + strnlen(name, size) });
	else
		facts->thread.name = NULL;
}

uint8_t first_names_find_event(const struct first_names *names, uint16_t id)
{
	for (size_t i = 0; names && i < names->count; i++)
		if (names->sources[i].format->id == id)
			return i;
	return NAMES_NO_THREAD;
}

void first_names_note(struct first_names *names, uint8_t event, const struct record *record,
		      size_t stream)
{
	const struct event_format *format = names->sources[event].format;

	for (size_t i = event; i < names->count && names->sources[i].format == format; i++)
		note_name(names, &names->sources[i], record, stream);
}
