/* bundle.c - one CPU's events, from a bundle's three lists merged by time. */
#include <sys/param.h>

#include "backend-tracefs/offline/perfetto/compact.h"
#include "backend-tracefs/offline/perfetto/importer.h"

/* Field numbers of FtraceEventBundle, FtraceError and FtraceEvent. */
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST_EVENTS = 3,
	BUNDLE_COMPACT = 4,
	BUNDLE_CLOCK = 5,
	BUNDLE_ERROR = 8,
	BUNDLE_LAST_READ_TIME = 9,
	BUNDLE_PREVIOUS_END_TIME = 10,
	BUNDLE_DESCRIPTOR = 11,
	ERROR_TIME = 1,
	EVENT_TIME = 1,
	EVENT_PID = 2,
	EVENT_FLAGS = 5,
};

/* Bits of prev_state before Linux 4.14, and since. */
enum {
	OLD_DEAD = 0x40,
	OLD_PARKED = 0x200,
	OLD_NO_LOAD = 0x400,
	UNINTERRUPTIBLE = 0x2,
	UNCHANGED_BITS = 0x3f,
	DEAD = 0x10,
	PARKED = 0x40,
	IDLE = 0x80,
	PREEMPTED = 0x100,
};

struct full_event {
	bool is_present;
	struct line_context context;
	struct proto_field body;
};

struct bundle {
	struct importer *importer;
	struct sequence *sequence;
	struct cpu_stream *stream;
	struct cursor events;
	struct full_event next;
	uint64_t error_time; /* of the first page that Perfetto could not parse, or UINT64_MAX */
	struct compact compact;
	bool is_damaged;
};

void stream_note_loss(struct importer *importer, struct cpu_stream *stream)
{
	stream->running = NOTHING_KNOWN;
	importer->has_losses = true;
	if (importer->spill && !stream->follows_loss)
		spill_add_loss(importer->spill, stream->index, 0, importer->diag);
	stream->follows_loss = true;
}

static void note_damage(struct bundle *bundle)
{
	bundle->is_damaged = true;
	stream_note_loss(bundle->importer, bundle->stream);
}

/* Those kernels mark a preemption by the bit above all others, which moved as states were added. */
static uint64_t state_from_old(uint64_t state)
{
	if ((state & OLD_NO_LOAD) && (state & UNINTERRUPTIBLE))
		return IDLE;
	if (state >= OLD_NO_LOAD)
		return PREEMPTED;
	return (state & UNCHANGED_BITS) | (state & OLD_DEAD ? DEAD : 0) |
	       (state & OLD_PARKED ? PARKED : 0);
}

static const struct text_value *find_value(const struct text_event *event, const char *name)
{
	for (size_t i = 0; i < event->count; i++)
		if (span_equals(event->values[i].name, name))
			return &event->values[i];
	return NULL;
}

/* A state means nothing without its thread, nor a function's id without the names. */
static void adapt_values(struct importer *importer)
{
	struct text_event *event = &importer->event;
	bool has_thread = find_value(event, "prev_pid");
	size_t kept = 0;

	for (struct text_value *value = event->values; value < event->values + event->count;
	     value++) {
		if (value->type == VALUE_TASK_STATE) {
			importer->has_old_states |= !importer->spill && value->number >= OLD_PARKED;
			if (importer->has_old_states)
				value->number = state_from_old(value->number);
		}
		if ((value->type != VALUE_SYMBOL || importer->has_symbols) &&
		    (value->type != VALUE_TASK_STATE || has_thread))
			event->values[kept++] = *value;
	}
	event->count = kept;
}

/* Takes importer->event. */
static void add_event(struct bundle *bundle, const struct line_context *context)
{
	struct importer *importer = bundle->importer;
	struct strbuf *record = &importer->record;

	adapt_values(importer);
	if (!importer->spill) {
		text_formats_learn(&importer->formats, &importer->event, false);
	} else if (text_formats_encode(&importer->formats, &importer->event, context, record)) {
		spill_add(importer->spill, bundle->stream->index,
			  &(struct record){ context->timestamp, (uint8_t *)record->bytes,
					    record->length },
			  importer->diag);
		bundle->stream->follows_loss = false;
	} else {
		note_damage(bundle);
	}
}

static void take_full_event(struct bundle *bundle)
{
	struct full_event *event = &bundle->next;
	struct span message;
	bool has_time = false;

	*event = (struct full_event){ .context.tid = UNKNOWN_THREAD };
	event->is_present = proto_next_bytes(&bundle->events, BUNDLE_EVENT, &message);
	if (!event->is_present)
		return;

	struct cursor cursor = proto_open(message);

	for (struct proto_field field; proto_next(&cursor, &field);) {
		has_time |= field.id == EVENT_TIME;
		if (field.has_bytes)
			event->body = field;
		else if (field.id == EVENT_TIME)
			event->context.timestamp = field.number;
		else if (field.id == EVENT_PID)
			event->context.tid = (int32_t)field.number;
		else if (field.id == EVENT_FLAGS)
			event->context.flags = field.number;
	}
	if (cursor.has_failed || !has_time)
		event->body.has_bytes = false;
}

/* From Linux 6.14 to 6.19 the event does not say which thread it was. */
static void follow_rename(struct bundle *bundle, const struct line_context *context)
{
	struct importer *importer = bundle->importer;
	struct running *running = &bundle->stream->running;
	const struct text_value *pid = find_value(&importer->event, "pid");
	const struct text_value *before = find_value(&importer->event, "oldcomm");
	const struct text_value *after = find_value(&importer->event, "newcomm");

	if (!before || !after || (!pid && !span_equals(before->text, running->thread.comm)))
		return;

	int32_t tid = pid ? (int32_t)pid->number : context->tid;

	thread_names_note(&importer->names, tid, context->timestamp, before->text);
	running_rename(running, &importer->names, tid, context->timestamp, after->text);
}

static void add_full_event(struct bundle *bundle)
{
	struct importer *importer = bundle->importer;
	const struct full_event *event = &bundle->next;
	struct event_kind *kind =
		event->body.has_bytes
			? event_kinds_decode(&importer->kinds, &event->body,
					     &bundle->sequence->symbols, &importer->event)
			: NULL;

	if (!kind) {
		note_damage(bundle);
		return;
	}
	kind->count += !importer->spill;
	if (kind->is_generic && !importer->spill)
		replaced_fields_note(&importer->kinds.replaced, &importer->event);
	running_observe(&bundle->stream->running, &importer->names, event->context.tid,
			bundle->stream->cpu);
	if (event->body.id == KIND_TASK_RENAME)
		follow_rename(bundle, &event->context);
	add_event(bundle, &event->context);
}

static void add_compact(struct bundle *bundle, const struct compact_record *record)
{
	thread_names_note(&bundle->importer->names, record->pid, record->time, record->comm);
	add_event(bundle, &(struct line_context){ .tid = bundle->stream->running.thread.tid,
						  .flags = record->flags,
						  .timestamp = record->time });
}

static void add_switch(struct bundle *bundle, const struct compact_record *record)
{
	struct text_event *event = &bundle->importer->event;
	struct running *running = &bundle->stream->running;
	const char *comm = running_comm(running, &bundle->importer->names, record->time);

	event_begin(event, "sched", span_of("sched_switch"));
	event_add_text(event, "prev_comm", VALUE_STRING, span_of(*comm ? comm : "<...>"));
	event_add_number(event, "prev_pid", VALUE_PID, running->thread.tid);
	event_add_number(event, "prev_prio", VALUE_INT, running->prio);
	event_add_number(event, "prev_state", VALUE_TASK_STATE, record->detail);
	event_add_text(event, "next_comm", VALUE_STRING, record->comm);
	event_add_number(event, "next_pid", VALUE_PID, record->pid);
	event_add_number(event, "next_prio", VALUE_INT, record->prio);
	add_compact(bundle, record);
	running_switch(running, record->pid, record->prio, record->time, record->comm);
}

static void add_waking(struct bundle *bundle, const struct compact_record *record)
{
	struct text_event *event = &bundle->importer->event;

	event_begin(event, "sched", span_of("sched_waking"));
	event_add_text(event, "comm", VALUE_STRING, record->comm);
	event_add_number(event, "pid", VALUE_PID, record->pid);
	event_add_number(event, "prio", VALUE_INT, record->prio);
	event_add_number(event, "target_cpu", VALUE_INT, record->detail);
	add_compact(bundle, record);
}

/* Of records with one time, the switch comes after those of the thread that it stops. */
static bool add_next(struct bundle *bundle)
{
	struct compact *compact = &bundle->compact;
	struct compact_list *switches = &compact->switches, *wakings = &compact->wakings;
	const struct line_context *full = &bundle->next.context;
	bool switch_is_first =
		switches->has_record &&
		(!wakings->has_record || switches->record.time < wakings->record.time);
	struct compact_list *list = switch_is_first ? switches : wakings;
	bool awaits_switch = switches->has_record && full->timestamp == switches->record.time &&
			     full->tid == switches->record.pid;
	bool full_is_first = bundle->next.is_present && !awaits_switch &&
			     (!list->has_record || full->timestamp <= list->record.time);

	if (!full_is_first && !list->has_record)
		return false;
	/* The rest of that page is missing, and nothing shows where it ends. */
	if ((full_is_first ? full->timestamp : list->record.time) > bundle->error_time)
		stream_note_loss(bundle->importer, bundle->stream);
	if (full_is_first) {
		add_full_event(bundle);
		take_full_event(bundle);
		return true;
	}
	(switch_is_first ? add_switch : add_waking)(bundle, &list->record);
	compact_advance(compact, list);
	return true;
}

/* Each sequence is a buffer. NULL if there are too many. */
static struct cpu_stream *stream_of(struct importer *importer, struct sequence *sequence,
				    uint64_t cpu)
{
	uint64_t key = (uint64_t)sequence->id << 32 | cpu;
	bool is_new;

	if (cpu >= MAX_CPUS)
		return NULL;
	if (importer->spill || importer->streams.count == MAX_CPUS)
		return table_find(&importer->streams, &key, sizeof(key));

	struct cpu_stream *stream = table_insert(&importer->streams, &key, sizeof(key), &is_new);

	if (is_new) {
		*stream = (struct cpu_stream){ importer->stream_ids.count, sequence->id, (int)cpu,
					       .running = NOTHING_KNOWN };
		vec_push(&importer->stream_ids, (struct stream_id){ sequence->buffer, (int)cpu });
	}
	return stream;
}

struct bundle_header {
	uint64_t cpu, clock, error_time;
	bool has_lost_events;
	bool says_what_came_before, had_earlier_events;
	struct span compact;
};

static bool read_header(struct importer *importer, struct span message,
			struct bundle_header *header)
{
	struct cursor cursor = proto_open(message);

	*header = (struct bundle_header){ .cpu = MAX_CPUS,
					  .error_time = UINT64_MAX,
					  .compact = span_of("") };
	for (struct proto_field field; proto_next(&cursor, &field);) {
		switch (field.id) {
		case BUNDLE_CPU:
			header->cpu = field.number;
			break;
		case BUNDLE_CLOCK:
			header->clock = field.number;
			break;
		case BUNDLE_LOST_EVENTS:
			header->has_lost_events = field.number;
			break;
		case BUNDLE_ERROR:
			header->error_time =
				MIN(header->error_time, proto_number(field.bytes, ERROR_TIME));
			break;
		case BUNDLE_COMPACT:
			header->compact = field.bytes;
			break;
		case BUNDLE_LAST_READ_TIME:
		case BUNDLE_PREVIOUS_END_TIME:
			header->says_what_came_before = true;
			header->had_earlier_events = field.number;
			break;
		case BUNDLE_DESCRIPTOR:
			event_kinds_describe(&importer->kinds, field.bytes);
		}
	}
	return !cursor.has_failed;
}

/* Whether Perfetto's ring buffer has overwritten a CPU's bundles from before this one. */
static bool start_is_missing(const struct importer *importer, const struct sequence *sequence,
			     const struct bundle_header *header)
{
	return !sequence->has_its_start &&
	       (header->says_what_came_before ? header->had_earlier_events
					      : importer->was_overwritten);
}

bool bundle_read(struct importer *importer, struct sequence *sequence, struct span message)
{
	static const char *const clocks[] = { "boot", NULL, "global", "local", "mono_raw" };
	struct bundle_header header;
	struct bundle bundle = { importer, sequence, .events = proto_open(message) };

	if (!read_header(importer, message, &header) ||
	    !(bundle.stream = stream_of(importer, sequence, header.cpu)))
		return false;
	importer->capture->recording.clock =
		header.clock < COUNT_OF(clocks) ? clocks[header.clock] : NULL;
	if (header.has_lost_events ||
	    (!bundle.stream->has_begun && start_is_missing(importer, sequence, &header)))
		stream_note_loss(importer, bundle.stream);
	bundle.stream->has_begun = true;
	compact_open(&bundle.compact, header.compact);
	take_full_event(&bundle);
	bundle.error_time = header.error_time;
	while (!bundle.compact.is_damaged && add_next(&bundle))
		continue;
	if (bundle.error_time != UINT64_MAX)
		stream_note_loss(importer, bundle.stream);
	if (bundle.compact.is_damaged)
		note_damage(&bundle);
	compact_free(&bundle.compact);
	return !bundle.is_damaged;
}
