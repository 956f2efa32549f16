/*
 * combined.c - several recordings as one.
 *
 * Each file has its own event IDs, so records are copied and their common_type is changed to an ID
 * that all share. An event must have the same layout in every file that holds it.
 */
#include <sys/param.h>

#include "backend-tracefs/events/samples.h"
#include "backend-tracefs/offline/input/capture_file.h"
#include "backend-tracefs/offline/open.h"
#include "backend-tracefs/stream/byte_order.h"

struct combined_file {
	struct capture_file *capture;
	uint16_t common_ids[UINT16_MAX + 1]; /* 0 for an event that nobody has asked for */
};

struct renumbered_source {
	struct record_source source;
	struct record_source *inner;
	const struct combined_file *member;
	VEC(struct record) records;
	struct strbuf bytes;
};

struct combined {
	struct recording recording;
	struct catalog catalog;
	VEC(struct combined_file *) members;
	struct table formats; /* of struct event_format, by system and name */
	struct arena arena;
};

static const char *name_of(const struct combined_file *member)
{
	return member->capture->file.name;
}

static int list(struct catalog *catalog, const char *system_pattern, event_name_list *events,
		struct diag *diag)
{
	struct combined *combined = CONTAINER_OF(catalog, struct combined, catalog);
	struct table listed = TABLE_OF(bool);
	event_name_list all = { 0 };
	bool is_new;

	vec_each(member, &combined->members) {
		struct catalog *own = (*member)->capture->recording.catalog;

		own->list(own, system_pattern, &all, diag);
	}
	vec_each(event, &all) {
		autofree char *key = xasprintf("%s/%s", event->system, event->name);

		table_insert(&listed, key, strlen(key), &is_new);
		if (is_new)
			vec_push(events, *event);
	}
	vec_free(&all);
	table_free(&listed);
	return 0;
}

static bool is_same_field(const struct event_field *a, const struct event_field *b)
{
	return !strcmp(a->name, b->name) && a->storage == b->storage && a->offset == b->offset &&
	       a->size == b->size && a->is_signed == b->is_signed;
}

static bool is_same_layout(const struct event_format *a, const struct event_format *b)
{
	bool is_same = a->field_count == b->field_count &&
		       event_has_callchain(a) == event_has_callchain(b) &&
		       is_same_field(&a->common_pid, &b->common_pid);

	for (size_t i = 0; is_same && i < a->field_count; i++)
		is_same = is_same_field(&a->fields[i], &b->fields[i]);
	return is_same;
}

/* The format in the first file that holds the event. */
static const struct event_format *adopt(struct combined *combined, const char *system,
					const char *name, uint16_t id, struct diag *diag)
{
	const struct event_format *first = NULL;
	const char *first_file = NULL;
	VEC(uint16_t *) slots = { 0 };

	vec_each(member, &combined->members) {
		struct recording *own = &(*member)->capture->recording;
		const struct event_format *format =
			own->catalog->find(own->catalog, system, name, diag);

		if (!format || !own->holds(own, format))
			continue;
		if (!first) {
			first = format;
			first_file = name_of(*member);
		} else if (!is_same_layout(first, format)) {
			diag_fail(diag,
				  "%s:%s has different fields in %s and in %s; replay them apart",
				  system, name, first_file, name_of(*member));
		}
		vec_push(&slots, &(*member)->common_ids[format->id]);
	}
	vec_each(slot, &slots)
		**slot = diag_failed(diag) ? 0 : id;
	vec_free(&slots);
	return diag_failed(diag) ? NULL : first;
}

static const struct event_format *find(struct catalog *catalog, const char *system,
				       const char *name, struct diag *diag)
{
	struct combined *combined = CONTAINER_OF(catalog, struct combined, catalog);
	autofree char *key = xasprintf("%s/%s", system, name);
	struct event_format *common = table_find(&combined->formats, key, strlen(key));
	DIAG(cause);

	if (common)
		return common;
	if (combined->formats.count == UINT16_MAX) {
		diag_fail(diag, "the recordings have more than %d kinds of event", UINT16_MAX);
		return NULL;
	}

	const struct event_format *own =
		adopt(combined, system, name, combined->formats.count + 1, &cause);

	if (diag_failed(&cause)) {
		diag_forward(diag, &cause);
		diag_forward(&combined->members.items[0]->capture->damage, &cause);
	}
	if (!own)
		return NULL;
	common = table_insert(&combined->formats, key, strlen(key), NULL);
	*common = *own;
	common->id = combined->formats.count;
	return common;
}

/* The catalog finds only what some file holds. */
static bool holds(UNUSED struct recording *recording, UNUSED const struct event_format *event)
{
	return true;
}

static void each_record(struct recording *recording, const struct event_format *event,
			record_visitor *visit, void *context)
{
	vec_each(member, &CONTAINER_OF(recording, struct combined, recording)->members) {
		struct recording *own = &(*member)->capture->recording;
		DIAG(ignored);
		const struct event_format *format =
			own->catalog->find(own->catalog, event->system, event->name, &ignored);

		if (format)
			own->each_record(own, format, visit, context);
	}
}

static int check(struct recording *recording, struct diag *diag)
{
	vec_each(member, &CONTAINER_OF(recording, struct combined, recording)->members)
		if ((*member)->capture->recording.check(&(*member)->capture->recording, diag) < 0)
			return -1;
	return 0;
}

static void renumber(struct renumbered_source *source, struct record_batch *batch)
{
	bool is_swapped = source->source.catalog->is_swapped;
	size_t total = 0;

	for (size_t i = 0; i < batch->count; i++)
		total += roundup(batch->records[i].size, sizeof(uint64_t));
	strbuf_truncate(&source->bytes, 0);
	source->records.count = 0;

	uint8_t *copy = (uint8_t *)strbuf_extend(&source->bytes, total);

	for (const struct record *r = batch->records; r < batch->records + batch->count; r++) {
		memcpy(copy, r->data, r->size);
		if (r->size >= sizeof(uint16_t)) {
			uint16_t id = source->member->common_ids[load_16(copy, is_swapped)];

			id = is_swapped ? bswap_16(id) : id;
			memcpy(copy, &id, sizeof(id));
		}
		vec_push(&source->records, (struct record){ r->timestamp, copy, r->size });
		copy += roundup(r->size, sizeof(uint64_t)); /* for a callchain */
	}
	batch->records = source->records.items;
}

static enum source_status next(struct record_source *base, struct record_batch *batch,
			       struct diag *diag)
{
	struct renumbered_source *source = CONTAINER_OF(base, struct renumbered_source, source);
	enum source_status status = source->inner->next(source->inner, batch, diag);

	base->size = source->inner->size;
	base->size_read = source->inner->size_read;
	if (status == SOURCE_BATCH && batch->count)
		renumber(source, batch);
	return status;
}

static void keep_earlier(struct thread_facts *kept, const struct thread_facts *other)
{
	int32_t tgid = kept->thread.tgid ?: other->thread.tgid;

	if (other->is_dated ? !kept->is_dated || other->date < kept->date
			    : !kept->is_dated && !kept->thread.name)
		*kept = *other;
	kept->thread.tgid = tgid;
}

static const struct listed_thread *find_thread(struct recording *recording, int32_t tid)
{
	struct combined *combined = CONTAINER_OF(recording, struct combined, recording);
	struct thread_facts kept = { 0 };

	vec_each(member, &combined->members) {
		struct recording *own = &(*member)->capture->recording;
		const struct listed_thread *thread = own->find_thread(own, tid);

		if (thread)
			keep_earlier(&kept, CONTAINER_OF(thread, struct thread_facts, thread));
	}
	return kept.thread.tid ? arena_copy(&combined->arena, &kept.thread, sizeof(kept.thread))
			       : NULL;
}

static void list_threads(struct combined *combined)
{
	struct table threads = TABLE_OF(struct thread_facts);
	struct thread_facts *facts;

	vec_each(member, &combined->members)
		vec_each(thread, &(*member)->capture->recording.threads)
			keep_earlier(
				table_insert(&threads, &thread->tid, sizeof(thread->tid), NULL),
				&(struct thread_facts){ .thread = *thread });
	table_each(facts, &threads)
		vec_push(&combined->recording.threads, facts->thread);
	table_free(&threads);
}

static void close_combined(struct recording *recording)
{
	struct combined *combined = CONTAINER_OF(recording, struct combined, recording);

	vec_each(base, &recording->sources) {
		struct renumbered_source *source =
			CONTAINER_OF(*base, struct renumbered_source, source);

		vec_free(&source->records);
		strbuf_free(&source->bytes);
	}
	vec_each(member, &combined->members)
		(*member)->capture->recording.close(&(*member)->capture->recording);
	vec_free(&combined->members);
	vec_free(&recording->sources);
	vec_free(&recording->threads);
	vec_free(&recording->warnings);
	vec_free(&recording->user_symbols);
	table_free(&combined->formats);
	arena_free(&combined->arena);
	free(combined);
}

static void add_sources(struct combined *combined, const struct combined_file *member)
{
	unsigned first_buffer = 0;

	vec_each(source, &combined->recording.sources)
		first_buffer = MAX(first_buffer, (*source)->buffer + 1);
	vec_each(inner, &member->capture->recording.sources) {
		struct renumbered_source *source =
			arena_new(&combined->arena, struct renumbered_source);

		source->source =
			(struct record_source){ next, &combined->catalog, (*inner)->cpu,
						.buffer = first_buffer + (*inner)->buffer };
		source->inner = *inner;
		source->member = member;
		vec_push(&combined->recording.sources, &source->source);
	}
}

static bool are_known_to_differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

static int add_member(struct combined *combined, struct recording *own, struct diag *diag)
{
	struct combined_file *member = arena_new(&combined->arena, struct combined_file);
	struct recording *recording = &combined->recording;
	struct catalog *catalog = &combined->catalog;

	member->capture = CONTAINER_OF(own, struct capture_file, recording);
	vec_push(&combined->members, member);
	if (combined->members.count == 1)
		*catalog = (struct catalog){ list, find, own->catalog->machine,
					     own->catalog->long_size, own->catalog->is_swapped };
	if (catalog->is_swapped != own->catalog->is_swapped ||
	    catalog->long_size != own->catalog->long_size ||
	    are_known_to_differ(catalog->machine, own->catalog->machine))
		return diag_fail(
			diag, "%s and %s come from different kinds of machine; replay them apart",
			name_of(combined->members.items[0]), name_of(member));
	if (own->lacks.time)
		return diag_fail(diag, "%s cannot be merged with another file: %s", name_of(member),
				 own->lacks.time);
	if (own->user_symbols.count && recording->user_symbols.count)
		return diag_fail(diag, "%s is a second profile; join the texts into one file",
				 name_of(member));
	vec_each(symbol, &own->user_symbols)
		vec_push(&recording->user_symbols, *symbol);
	recording->lacks.cpu = recording->lacks.cpu ?: own->lacks.cpu;
	recording->lacks.tid = recording->lacks.tid ?: own->lacks.tid;
	recording->lacks.flags = recording->lacks.flags ?: own->lacks.flags;
	if (!own->catalog->machine)
		catalog->machine = NULL;
	if (are_known_to_differ(recording->clock, own->clock))
		capture_warn(member->capture,
			     "its clock is %s, not %s, so the order between the "
			     "files' events is not known",
			     own->clock, recording->clock);
	recording->clock = recording->clock ?: own->clock;
	recording->has_wall_clock =
		own->has_wall_clock && (combined->members.count == 1 || recording->has_wall_clock);
	if (own->additions)
		capture_warn(member->capture, "among other files it gives only its kernel records, "
					      "which its script may have filtered");
	vec_each(warning, &own->warnings)
		vec_push(&recording->warnings, *warning);
	add_sources(combined, member);
	return 0;
}

/* An address can be named only if it means the same in every file. */
static void share_symbols(struct combined *combined)
{
	struct recording *recording = &combined->recording;

	vec_each(member, &combined->members) {
		const struct recording *own = &(*member)->capture->recording;

		if (!recording->kallsyms) {
			recording->kallsyms = own->kallsyms;
			recording->kallsyms_size = own->kallsyms_size;
		} else if (own->kallsyms &&
			   (own->kallsyms_size != recording->kallsyms_size ||
			    memcmp(own->kallsyms, recording->kallsyms, own->kallsyms_size) != 0)) {
			recording->kallsyms = NULL;
			recording->kallsyms_size = 0;
			vec_push(&recording->warnings,
				 "the recordings have different symbols, so "
				 "their addresses cannot be compared or named");
			return;
		}
	}
}

struct recording *recording_open_all(const char *const *paths, size_t count,
				     struct parse_watcher *watcher, struct diag *diag)
{
	if (count == 1)
		return recording_open(paths[0], watcher, diag);

	struct combined *combined = xmalloc(sizeof(*combined));

	*combined = (struct combined){
		.recording = { .catalog = &combined->catalog,
			       .holds = holds,
			       .find_thread = find_thread,
			       .each_record = each_record,
			       .check = check,
			       .close = close_combined },
		.formats = TABLE_OF(struct event_format),
	};
	for (size_t i = 0; i < count; i++) {
		struct recording *own = recording_open(paths[i], watcher, diag);

		if (own && own->has_only_firings)
			diag_fail(diag,
				  "%s is a stream of --record, which can only be replayed alone",
				  paths[i]);
		if (!own || add_member(combined, own, diag) < 0 || own->has_only_firings) {
			close_combined(&combined->recording);
			return NULL;
		}
	}
	share_symbols(combined);
	list_threads(combined);
	return &combined->recording;
}
