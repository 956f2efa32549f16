#include "backend-tracefs/offline/survey.h"

#include <sys/param.h>

#include "backend-tracefs/events/samples.h"
#include "backend-tracefs/stream/byte_order.h"

enum {
	EVENT_IDS = 1 << 16
};

struct kind {
	const struct event_format *format;
	uint64_t count;
	/* Where it gives a thread's present name, and for a switch the next thread. */
	const struct event_field *name, *named_tid, *next_tid;
};

/* One CPU's records in one buffer. */
struct lane {
	int cpu;
	uint64_t time;
	uint64_t switched; /* 0 if it is not known who has the CPU */
	int32_t holder;
	bool is_in_loss;
	struct surveyed_loss loss;
};

void survey_init(struct survey *survey)
{
	*survey = (struct survey){ .first = UINT64_MAX,
				   .events = TABLE_OF(uint64_t),
				   .threads = TABLE_OF(struct thread_tally),
				   .cpus = TABLE_OF(bool) };
}

void survey_free(struct survey *survey)
{
	table_free(&survey->events);
	table_free(&survey->threads);
	table_free(&survey->cpus);
	vec_free(&survey->losses);
}

struct thread_tally *survey_add(struct survey *survey, uint64_t time, int32_t cpu, int32_t tid)
{
	struct thread_tally *thread = table_insert(&survey->threads, &tid, sizeof(tid), NULL);

	survey->count++;
	survey->first = MIN(survey->first, time);
	survey->last = MAX(survey->last, time);
	survey->has_nanoseconds |= time % 1000 != 0;
	table_insert(&survey->cpus, &cpu, sizeof(cpu), NULL);
	thread->tid = tid;
	thread->count++;
	return thread;
}

void survey_name(struct thread_tally *thread, uint64_t time, const char *name, size_t size)
{
	if (!thread || !name || time < thread->named_at)
		return;
	thread->named_at = time;
	*(char *)mempcpy(thread->name, name, strnlen(name, MIN(size, sizeof(thread->name) - 1))) =
		'\0';
}

void survey_add_loss(struct survey *survey, struct surveyed_loss loss)
{
	survey->loss_count++;
	vec_push(&survey->losses, loss);
	for (struct surveyed_loss *at = vec_last(&survey->losses);
	     at > survey->losses.items && at[-1].after > loss.after; at--) {
		at[0] = at[-1];
		at[-1] = loss;
	}
	survey->losses.count = MIN(survey->losses.count, MOST_LISTED_LOSSES);
}

static const struct event_field *field_of(const struct event_format *format, const char *event,
					  const char *name, bool is_text)
{
	const struct event_field *field =
		strcmp(format->name, event) ? NULL : event_field_find(format, name);

	return field && (is_text ? field->is_text : field->storage == FIELD_SCALAR) ? field : NULL;
}

static void list_kinds(struct catalog *catalog, struct kind *kinds, struct diag *diag)
{
	event_name_list names = { 0 };

	catalog->list(catalog, "*", &names, diag);
	vec_each(name, &names) {
		DIAG(ignored); /* its records are counted as unknown */
		const struct event_format *format =
			catalog->find(catalog, name->system, name->name, &ignored);

		if (format && format->id < EVENT_IDS)
			kinds[format->id] = (struct kind){
				format,
				.name = field_of(format, "sched_switch", "prev_comm", true)
						?: field_of(format, "task_rename", "newcomm", true),
				.named_tid =
					field_of(format, "sched_switch", "prev_pid", false)
						?: field_of(format, "task_rename", "pid", false),
				.next_tid = field_of(format, "sched_switch", "next_pid", false),
			};
	}
	vec_free(&names);
}

static void take_switch(struct survey *survey, struct lane *lane, struct thread_tally *thread,
			int32_t next)
{
	survey->has_switches = true;
	if (lane->switched && lane->holder != thread->tid)
		survey->broken_switches++;
	else if (lane->switched && lane->time > lane->switched)
		thread->cpu_time += lane->time - lane->switched;
	lane->switched = lane->time;
	lane->holder = next;
}

static void take_record(struct survey *survey, struct lane *lane, const struct kind *kind,
			const struct record *record)
{
	bool is_whole = kind->format && record->size >= kind->format->fixed_size;
	struct thread_tally *thread = survey_add(
		survey, record->timestamp, lane->cpu,
		is_whole ? event_field_value(&kind->format->common_pid, record->data) : 0);

	lane->time = record->timestamp;
	if (is_whole && kind->next_tid)
		take_switch(survey, lane, thread, event_field_value(kind->next_tid, record->data));
	if (is_whole && kind->name && kind->named_tid) {
		int32_t tid = event_field_value(kind->named_tid, record->data);
		uint32_t size = 0;
		const uint8_t *name =
			event_field_bytes(kind->name, record->data, record->size, &size);

		survey_name(table_find(&survey->threads, &tid, sizeof(tid)), lane->time,
			    (const char *)name, size);
	}
}

static void open_loss(struct lane *lane, uint64_t count)
{
	if (!lane->is_in_loss)
		lane->loss = (struct surveyed_loss){ lane->cpu, count, .after = lane->time };
	else
		lane->loss.count = lane->loss.count && count ? lane->loss.count + count : 0;
	lane->is_in_loss = true;
	lane->switched = 0;
}

static void close_loss(struct survey *survey, struct lane *lane, uint64_t time)
{
	lane->loss.before = time;
	if (lane->is_in_loss)
		survey_add_loss(survey, lane->loss);
	lane->is_in_loss = false;
}

static void read_source(struct survey *survey, struct record_source *source, struct kind *kinds,
			struct diag *diag)
{
	struct lane lane = { .cpu = source->cpu };
	DIAG(ignored);
	/* Its records are the reader's own, and no events. */
	const struct event_format *thread_event =
		source->catalog->find(source->catalog, SAMPLE_SYSTEM, THREAD_EVENT, &ignored);
	const struct kind *thread_kind =
		thread_event && thread_event->id < EVENT_IDS ? &kinds[thread_event->id] : NULL;

	for (struct record_batch batch = { 0 }; source->next(source, &batch, diag) == SOURCE_BATCH;
	     batch = (struct record_batch){ 0 }) {
		if (batch.follows_loss)
			open_loss(&lane, batch.lost);
		if (batch.count)
			close_loss(survey, &lane, batch.records->timestamp);
		for (size_t i = 0; i < batch.count; i++) {
			const struct record *record = &batch.records[i];
			struct kind *kind = &kinds[record->size < sizeof(uint16_t)
							   ? 0
							   : load_16(record->data,
								     source->catalog->is_swapped)];

			if (kind == thread_kind)
				continue;
			kind->count++;
			take_record(survey, &lane, kind, record);
		}
	}
	close_loss(survey, &lane, 0);
}

static void name_threads(struct survey *survey, struct recording *recording)
{
	struct thread_tally *thread;

	table_each(thread, &survey->threads) {
		const struct listed_thread *listed = recording->find_thread(recording, thread->tid);

		if (listed)
			survey_name(thread, 0, listed->name, SIZE_MAX);
	}
}

void survey_records(struct survey *survey, struct recording *recording, struct diag *diag)
{
	autofree struct kind *kinds = xcalloc(EVENT_IDS, sizeof(*kinds));

	list_kinds(recording->catalog, kinds, diag);
	recording->find_thread(recording, 0); /* so that this one pass finds the names too */
	vec_each(source, &recording->sources)
		read_source(survey, *source, kinds, diag);
	for (const struct kind *kind = kinds; kind < kinds + EVENT_IDS; kind++) {
		if (!kind->count)
			continue;

		autofree char *title =
			kind->format ? xasprintf("%s:%s", kind->format->system, kind->format->name)
				     : xstrdup("(with no format)");

		*(uint64_t *)table_insert(&survey->events, title, strlen(title), NULL) +=
			kind->count;
	}
	name_threads(survey, recording);
}
