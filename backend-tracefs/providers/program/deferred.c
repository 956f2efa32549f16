#include "backend-tracefs/providers/program/deferred.h"

#include "backend-tracefs/perf/load_stop.h"
#include "backend-tracefs/providers/program/placeholders.h"

#include "dcore/base/text.h"

/* A file's code was mapped. `tid` is 0 if it is not known by whom. */
struct arrival {
	int32_t pid, tid;
	struct object *object;
};

/* A file whose probes have been turned on, until its arrival has been heard of. */
struct newcomer {
	size_t probe_count;
	int32_t stopped_pid; /* who was stopped meanwhile, or 0 */
};

struct deferred {
	struct kernel_provider base;
	struct provider_context *context;
	struct placeholders placeholders;
	VEC(struct load_stop) stops;
	VEC(struct arrival) arrivals;
	struct table newcomers; /* by struct file_key */
	struct table unread;	/* the set of objects that could not be opened */
	struct run *run;
	struct journal *journal;
	struct watches *watches;
};

static struct deferred *deferred_of(struct kernel_provider *provider)
{
	return CONTAINER_OF(provider, struct deferred, base);
}

void defer_description(struct program_provider *provider,
		       const struct probe_description *description, int32_t pid,
		       probe_list *matches)
{
	struct provider_context *context = provider->context;
	struct deferred *deferred = context->deferred;

	if (!context->system->options->zdefs || !strcmp(description->module, "a.out") ||
	    system_lacks(context->system, FEATURE_UPROBE))
		return;
	vec_push(matches, placeholders_add(&deferred->placeholders, &deferred->base.provider,
					   provider, description, pid));
}

static int match(UNUSED struct provider *provider,
		 UNUSED const struct probe_description *description, UNUSED probe_list *matches,
		 UNUSED struct diag *diag)
{
	return 0;
}

static void on_code(void *context, int32_t pid, int32_t tid, struct object *object)
{
	struct deferred *deferred = context;

	if (!placeholders_cover(&deferred->placeholders, pid))
		return;
	if (object->fd < 0)
		spaces_open_file(deferred->context->spaces, pid, object);
	if (object->fd < 0 && object->inode && tid)
		table_insert(&deferred->unread, &object, sizeof(object), NULL);
	vec_push(&deferred->arrivals, (struct arrival){ pid, tid, object });
}

static int plan_placeholders(struct kernel_provider *provider, struct plan *plan,
			     const struct enabled_probe *const *probes, size_t count,
			     struct diag *diag)
{
	struct deferred *deferred = deferred_of(provider);
	struct provider_context *context = deferred->context;

	placeholders_plan(&deferred->placeholders, plan, probes, count);
	return spaces_listen(context->spaces, plan, (struct code_listener){ on_code, deferred },
			     diag);
}

bool deferred_is_any(const struct deferred *deferred)
{
	return deferred->placeholders.plan;
}

void deferred_start(struct deferred *deferred, struct run *run, struct journal *journal,
		    struct watches *watches)
{
	const struct provider_context *context = deferred->context;

	deferred->run = run;
	deferred->journal = journal;
	deferred->watches = watches;
	for (size_t i = 0; i < context->target_count; i++) {
		const struct target *target = &context->targets[i];
		struct load_stop stop;

		if (target->is_child && placeholders_cover(&deferred->placeholders, target->pid) &&
		    load_stop_open(&stop, context->system, target->pid))
			vec_push(&deferred->stops, stop);
	}
}

static void tell(const struct deferred *deferred, const struct object *object, const char *news)
{
	struct printer *printer = deferred->run->printer;
	STRBUF(text);

	text_escape(&text, object->path, strlen(object->path));
	strbuf_printf(&text, ": %.*s", (int)strcspn(news, "\n"), news);
	printer->notice(printer, strbuf_text(&text));
}

/* One file's trouble does not end the run. */
static void welcome(struct deferred *deferred, int32_t pid, struct object *object, bool is_stopped)
{
	struct strbuf *warnings = &deferred->context->warnings;
	size_t told = warnings->length;
	struct file_key key = file_key_of(object);
	DIAG(diag);

	if (!object_can_be_probed(object))
		return;

	size_t count = placeholders_search(&deferred->placeholders, pid, object);

	for (; told < warnings->length; told += strcspn(warnings->bytes + told, "\n") + 1)
		tell(deferred, object, warnings->bytes + told);
	if (!count)
		return;
	if (placeholders_turn_on(&deferred->placeholders, count, deferred->run, deferred->journal,
				 deferred->watches, &diag) < 0) {
		autofree char *news =
			xasprintf("its probes are not traced: %s", strbuf_text(&diag.text));

		tell(deferred, object, news);
		return;
	}
	*(struct newcomer *)table_insert(&deferred->newcomers, &key, sizeof(key), NULL) =
		(struct newcomer){ count, is_stopped ? pid : 0 };
}

static const struct load_stop *stop_of(const struct deferred *deferred, int32_t pid)
{
	vec_each(stop, &deferred->stops)
		if (stop->pid == pid)
			return stop;
	return NULL;
}

/*
 * The signal that stops a process is sure to be in time only in its first thread. A new program
 * does not begin until its loader has mapped a library, which stops it.
 */
static bool was_in_time(const struct deferred *deferred, const struct arrival *arrival,
			const struct newcomer *newcomer)
{
	GElf_Shdr header;

	return arrival->tid == arrival->pid && stop_of(deferred, arrival->pid) &&
	       (newcomer->stopped_pid == arrival->pid ||
		object_section(arrival->object, ".interp", &header));
}

static void own_up(struct deferred *deferred, const struct arrival *arrival)
{
	struct file_key key = file_key_of(arrival->object);
	struct newcomer *newcomer = table_find(&deferred->newcomers, &key, sizeof(key));

	if (!newcomer)
		return;

	autofree char *news = xasprintf(
		"%zu probe%s on now, but process %d had already loaded the file, so the first "
		"firings may be missing (--library avoids this)",
		newcomer->probe_count, newcomer->probe_count == 1 ? " is" : "s are", arrival->pid);

	if (!was_in_time(deferred, arrival, newcomer))
		tell(deferred, arrival->object, news);
	table_remove(&deferred->newcomers, newcomer);
}

static void serve_stopped(struct deferred *deferred, struct load_stop *stop)
{
	struct space *space = space_read(spaces_objects(deferred->context->spaces), stop->pid);

	space_open_files(space);
	vec_each(mapping, &space->mappings)
		if (mapping->object)
			welcome(deferred, stop->pid, mapping->object, true);
	space_free(space);
	load_stop_resume(stop);
}

void deferred_attend(struct deferred *deferred)
{
	size_t kept = 0;

	vec_each(stop, &deferred->stops)
		if (load_stop_has_stopped(stop))
			serve_stopped(deferred, stop);
	vec_each(arrival, &deferred->arrivals) {
		const struct load_stop *stop = stop_of(deferred, arrival->pid);

		if (stop && load_stop_is_due(stop)) {
			deferred->arrivals.items[kept++] = *arrival;
			continue;
		}
		welcome(deferred, arrival->pid, arrival->object, false);
		own_up(deferred, arrival);
	}
	deferred->arrivals.count = kept;
}

static void report_unread(const struct deferred *deferred)
{
	const struct object *example = NULL;
	size_t count = 0;
	char *entry;

	table_each(entry, &deferred->unread) {
		const struct object *object;

		memcpy(&object, table_key(&deferred->unread, entry, NULL), sizeof(object));
		count += object->fd < 0;
		example = object->fd < 0 ? object : example;
	}

	autofree char *news = xasprintf(
		"it had gone before it could be searched for probes (%zu such in all)", count);

	if (example)
		tell(deferred, example, news);
}

void deferred_stop(struct deferred *deferred)
{
	/* A process may have loaded a file and gone, all since the last round. */
	deferred_attend(deferred);
	report_unread(deferred);
	vec_each(stop, &deferred->stops)
		load_stop_close(stop);
	vec_free(&deferred->stops);
}

static void free_deferred(struct kernel_provider *provider)
{
	struct deferred *deferred = deferred_of(provider);

	placeholders_free(&deferred->placeholders);
	vec_free(&deferred->arrivals);
	table_free(&deferred->newcomers);
	table_free(&deferred->unread);
	free(deferred);
}

struct kernel_provider *deferred_provider_create(struct provider_context *context)
{
	struct deferred *deferred = xmalloc(sizeof(*deferred));

	*deferred = (struct deferred){
		{ { .match = match, .signature = placeholder_signature },
		  .plan = plan_placeholders,
		  .free = free_deferred },
		context,
		.newcomers = TABLE_OF(struct newcomer),
		.unread = TABLE_OF(char),
	};
	context->deferred = deferred;
	return &deferred->base;
}
