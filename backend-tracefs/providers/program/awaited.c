#include "backend-tracefs/providers/program/awaited.h"

#include "backend-tracefs/kernel/tracefs.h"
#include "backend-tracefs/perf/load_stop.h"
#include "backend-tracefs/providers/program/stand_ins.h"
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

struct awaited {
	struct kernel_provider base;
	struct provider_context *context;
	struct stand_ins stand_ins;
	VEC(struct load_stop) stops;
	VEC(struct arrival) arrivals;
	struct table newcomers; /* by struct file_key */
	struct table unread;	/* the set of objects that could not be opened */
	struct journal *journal;
};

static struct awaited *awaited_of(struct kernel_provider *provider)
{
	return CONTAINER_OF(provider, struct awaited, base);
}

static bool has_uprobes(struct system *system)
{
	DIAG(ignored);

	return system_catalog(system, &ignored) && tracefs_has(system->tracefs, "uprobe_events");
}

void await_description(struct program_provider *provider,
		       const struct probe_description *description, int32_t pid,
		       probe_list *matches)
{
	struct provider_context *context = provider->context;
	struct awaited *awaited = context->awaited;

	if (!context->system->options->zdefs || !strcmp(description->module, "a.out") ||
	    !has_uprobes(context->system))
		return;
	vec_push(matches, stand_ins_add(&awaited->stand_ins, &awaited->base.provider, provider,
					description, pid));
}

static int match(UNUSED struct provider *provider,
		 UNUSED const struct probe_description *description, UNUSED probe_list *matches,
		 UNUSED struct diag *diag)
{
	return 0;
}

static void on_code(void *context, int32_t pid, int32_t tid, struct object *object)
{
	struct awaited *awaited = context;

	if (!stand_ins_cover(&awaited->stand_ins, pid))
		return;
	if (object->fd < 0)
		spaces_open_file(awaited->context->spaces, pid, object);
	if (object->fd < 0 && object->inode && tid)
		table_insert(&awaited->unread, &object, sizeof(object), NULL);
	vec_push(&awaited->arrivals, (struct arrival){ pid, tid, object });
}

static int plan_stand_ins(struct kernel_provider *provider, struct plan *plan,
			  const struct enabled_probe *const *probes, size_t count,
			  struct diag *diag)
{
	struct awaited *awaited = awaited_of(provider);
	struct provider_context *context = awaited->context;

	stand_ins_plan(&awaited->stand_ins, plan, probes, count);
	return spaces_listen(context->spaces, plan, (struct code_listener){ on_code, awaited },
			     diag);
}

bool awaited_is_any(const struct awaited *awaited)
{
	return awaited->stand_ins.plan;
}

void awaited_start(struct awaited *awaited, struct journal *journal)
{
	const struct provider_context *context = awaited->context;

	awaited->journal = journal;
	for (size_t i = 0; i < context->target_count; i++) {
		const struct target *target = &context->targets[i];
		struct load_stop stop;

		if (target->is_child && stand_ins_cover(&awaited->stand_ins, target->pid) &&
		    load_stop_open(&stop, context->system, target->pid))
			vec_push(&awaited->stops, stop);
	}
}

static void tell(const struct awaited *awaited, const struct object *object, const char *news)
{
	struct printer *printer = awaited->stand_ins.plan->printer;
	STRBUF(text);

	text_escape(&text, object->path, strlen(object->path));
	strbuf_printf(&text, ": %.*s", (int)strcspn(news, "\n"), news);
	printer->notice(printer, strbuf_text(&text));
}

/* One file's trouble does not end the run. */
static void welcome(struct awaited *awaited, int32_t pid, struct object *object, bool is_stopped)
{
	struct strbuf *warnings = &awaited->context->warnings;
	size_t told = warnings->length;
	struct file_key key = file_key_of(object);
	DIAG(diag);

	if (!object_can_be_probed(object))
		return;

	size_t count = stand_ins_search(&awaited->stand_ins, pid, object);

	for (; told < warnings->length; told += strcspn(warnings->bytes + told, "\n") + 1)
		tell(awaited, object, warnings->bytes + told);
	if (!count)
		return;
	if (stand_ins_turn_on(&awaited->stand_ins, count, awaited->journal, &diag) < 0) {
		autofree char *news =
			xasprintf("its probes are not traced: %s", strbuf_text(&diag.text));

		tell(awaited, object, news);
		return;
	}
	*(struct newcomer *)table_insert(&awaited->newcomers, &key, sizeof(key), NULL) =
		(struct newcomer){ count, is_stopped ? pid : 0 };
}

static const struct load_stop *stop_of(const struct awaited *awaited, int32_t pid)
{
	vec_each(stop, &awaited->stops)
		if (stop->pid == pid)
			return stop;
	return NULL;
}

/*
 * The signal that stops a process is sure to be in time only in its first thread. A new program
 * does not begin until its loader has mapped a library, which stops it.
 */
static bool was_in_time(const struct awaited *awaited, const struct arrival *arrival,
			const struct newcomer *newcomer)
{
	GElf_Shdr header;

	return arrival->tid == arrival->pid && stop_of(awaited, arrival->pid) &&
	       (newcomer->stopped_pid == arrival->pid ||
		object_section(arrival->object, ".interp", &header));
}

static void own_up(struct awaited *awaited, const struct arrival *arrival)
{
	struct file_key key = file_key_of(arrival->object);
	struct newcomer *newcomer = table_find(&awaited->newcomers, &key, sizeof(key));

	if (!newcomer)
		return;

	autofree char *news = xasprintf(
		"%zu probe%s on now, but process %d had already loaded the file, so the first "
		"firings may be missing (--library avoids this)",
		newcomer->probe_count, newcomer->probe_count == 1 ? " is" : "s are", arrival->pid);

	if (!was_in_time(awaited, arrival, newcomer))
		tell(awaited, arrival->object, news);
	table_remove(&awaited->newcomers, newcomer);
}

static void serve_stopped(struct awaited *awaited, struct load_stop *stop)
{
	struct space *space = space_read(spaces_objects(awaited->context->spaces), stop->pid);

	space_open_files(space);
	vec_each(mapping, &space->mappings)
		if (mapping->object)
			welcome(awaited, stop->pid, mapping->object, true);
	space_free(space);
	load_stop_resume(stop);
}

void awaited_attend(struct awaited *awaited)
{
	size_t kept = 0;

	vec_each(stop, &awaited->stops)
		if (load_stop_has_stopped(stop))
			serve_stopped(awaited, stop);
	vec_each(arrival, &awaited->arrivals) {
		const struct load_stop *stop = stop_of(awaited, arrival->pid);

		if (stop && load_stop_is_due(stop)) {
			awaited->arrivals.items[kept++] = *arrival;
			continue;
		}
		welcome(awaited, arrival->pid, arrival->object, false);
		own_up(awaited, arrival);
	}
	awaited->arrivals.count = kept;
}

static void report_unread(const struct awaited *awaited)
{
	const struct object *example = NULL;
	size_t count = 0;
	char *entry;

	table_each(entry, &awaited->unread) {
		const struct object *object;

		memcpy(&object, table_key(&awaited->unread, entry, NULL), sizeof(object));
		count += object->fd < 0;
		example = object->fd < 0 ? object : example;
	}

	autofree char *news = xasprintf(
		"it had gone before it could be searched for probes (%zu such in all)", count);

	if (example)
		tell(awaited, example, news);
}

void awaited_stop(struct awaited *awaited)
{
	/* A process may have loaded a file and gone, all since the last round. */
	awaited_attend(awaited);
	report_unread(awaited);
	vec_each(stop, &awaited->stops)
		load_stop_close(stop);
	vec_free(&awaited->stops);
}

static void free_awaited(struct kernel_provider *provider)
{
	struct awaited *awaited = awaited_of(provider);

	stand_ins_free(&awaited->stand_ins);
	vec_free(&awaited->arrivals);
	table_free(&awaited->newcomers);
	table_free(&awaited->unread);
	free(awaited);
}

struct kernel_provider *awaited_provider_create(struct provider_context *context)
{
	struct awaited *awaited = xmalloc(sizeof(*awaited));

	*awaited = (struct awaited){
		{ { .match = match, .signature = stand_in_signature },
		  .plan = plan_stand_ins,
		  .free = free_awaited },
		context,
		.newcomers = TABLE_OF(struct newcomer),
		.unread = TABLE_OF(char),
	};
	context->awaited = awaited;
	return &awaited->base;
}
