#include "backend-tracefs/providers/program/awaited.h"

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/kernel/tracefs.h"
#include "backend-tracefs/perf/load_stop.h"
#include "backend-tracefs/perf/sampled_taps.h"
#include "backend-tracefs/user/user_stack.h"
#include "dcore/base/text.h"

struct stand_in {
	struct probe probe;
	struct program_provider *provider;
	struct probe_description description;
	int32_t pid;
	const struct enabled_probe *enabled;
	struct table searched; /* the set of struct file_key */
};

struct file_key {
	uint64_t device, inode;
};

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
	struct arena arena;
	VEC(struct stand_in *) stand_ins;
	struct plan *plan; /* NULL unless something is awaited */
	VEC(struct load_stop) stops;
	VEC(struct arrival) arrivals;
	struct table newcomers; /* by struct file_key */
	struct table unread;	/* the set of objects that could not be opened */
	VEC(struct enabled_probe *) probes;
	struct journal *journal;
};

static struct awaited *awaited_of(struct kernel_provider *provider)
{
	return CONTAINER_OF(provider, struct awaited, base);
}

static struct stand_in *stand_in_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct stand_in, probe);
}

static struct file_key key_of(const struct object *object)
{
	return (struct file_key){ object->device, object->inode };
}

/* Returns false if it had been. */
static bool mark_searched(struct stand_in *stand_in, const struct object *object)
{
	struct file_key key = key_of(object);
	bool is_new;

	table_insert(&stand_in->searched, &key, sizeof(key), &is_new);
	return is_new;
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
	DIAG(ignored);

	if (!context->system->options->zdefs || !strcmp(description->module, "a.out") ||
	    !has_uprobes(context->system))
		return;

	const module_list *known = modules_of(provider, pid, NO_LOC, &ignored);
	struct stand_in *stand_in = arena_new(&awaited->arena, struct stand_in);
	const char *name = arena_strdup(&awaited->arena, description->provider);

	*stand_in = (struct stand_in){
		{ PROBE_AWAITED, &awaited->base.provider, name, description->module,
		  description->function, description->name },
		provider,
		*description,
		pid,
		.searched = TABLE_OF(char),
	};
	stand_in->description.provider = name;
	vec_each(module, known)
		mark_searched(stand_in, module->object);
	vec_push(&awaited->stand_ins, stand_in);
	vec_push(matches, &stand_in->probe);
}

static int match(UNUSED struct provider *provider,
		 UNUSED const struct probe_description *description, UNUSED probe_list *matches,
		 UNUSED struct diag *diag)
{
	return 0;
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return stand_in_of(probe)->provider->kind->unknown_signature;
}

static bool covers(const struct stand_in *stand_in, int32_t pid)
{
	return stand_in->enabled && (stand_in->pid == EVERY_PROCESS || stand_in->pid == pid);
}

static bool is_watched(const struct awaited *awaited, int32_t pid)
{
	vec_each(stand_in, &awaited->stand_ins)
		if (covers(*stand_in, pid))
			return true;
	return false;
}

static void on_code(void *context, int32_t pid, int32_t tid, struct object *object)
{
	struct awaited *awaited = context;

	if (!is_watched(awaited, pid))
		return;
	if (object->fd < 0)
		spaces_open_file(awaited->context->spaces, pid, object);
	if (object->fd < 0 && object->inode && tid)
		table_insert(&awaited->unread, &object, sizeof(object), NULL);
	vec_push(&awaited->arrivals, (struct arrival){ pid, tid, object });
}

/* The buffers for firings are made at the start, and sized by what their watches take. */
static void reserve_buffers(struct plan *plan, const struct enabled_probe *probe)
{
	struct watch *watch = watches_add(plan->watches, WATCH_FIRINGS, "probes that come later");

	vec_each(enabling, &probe->enablings)
		if (is_needed(plan_needs(plan, enabling->clause)->ustack))
			user_stack_ask(watch, plan->program->options);
}

static int plan_stand_ins(struct kernel_provider *provider, struct plan *plan,
			  const struct enabled_probe *const *probes, size_t count,
			  struct diag *diag)
{
	struct awaited *awaited = awaited_of(provider);
	struct provider_context *context = awaited->context;

	awaited->plan = plan;
	for (size_t i = 0; i < count; i++) {
		stand_in_of(probes[i]->probe)->enabled = probes[i];
		reserve_buffers(plan, probes[i]);
	}
	return spaces_listen(context->spaces, plan, (struct code_listener){ on_code, awaited },
			     diag);
}

bool awaited_is_any(const struct awaited *awaited)
{
	return awaited->plan;
}

void awaited_start(struct awaited *awaited, struct journal *journal)
{
	const struct provider_context *context = awaited->context;

	awaited->journal = journal;
	for (size_t i = 0; i < context->target_count; i++) {
		const struct target *target = &context->targets[i];
		struct load_stop stop;

		if (target->is_child && is_watched(awaited, target->pid) &&
		    load_stop_open(&stop, context->system, target->pid))
			vec_push(&awaited->stops, stop);
	}
}

static void enable(struct awaited *awaited, struct table *enabled, const struct probe *probe,
		   const struct stand_in *stand_in)
{
	struct enabled_probe **found = table_insert(enabled, &probe, sizeof(probe), NULL);

	if (!*found) {
		*found = arena_new(&awaited->arena, struct enabled_probe);
		(*found)->probe = probe;
		(*found)->index = awaited->plan->program->probes.count + awaited->probes.count;
		vec_push(&awaited->probes, *found);
	}
	vec_each(enabling, &stand_in->enabled->enablings)
		enabled_probe_add(*found, *enabling);
}

/* Appends to `probes`. */
static void search_file(struct awaited *awaited, int32_t pid, struct object *object)
{
	struct table enabled = TABLE_OF(struct enabled_probe *);
	probe_list matches = { 0 };

	vec_each(each, &awaited->stand_ins) {
		struct stand_in *stand_in = *each;
		struct module module = { stand_in->pid, .object = object };

		matches.count = 0;
		if (covers(stand_in, pid) && mark_searched(stand_in, object) &&
		    module_matches(stand_in->description.module, &module))
			stand_in->provider->kind->match_module(
				stand_in->provider, &stand_in->description, &module, &matches);
		vec_each(probe, &matches)
			enable(awaited, &enabled, *probe, stand_in);
	}
	vec_free(&matches);
	table_free(&enabled);
}

static int plan_probes(struct awaited *awaited, size_t first, struct diag *diag)
{
	VEC(const struct enabled_probe *) own = { 0 };
	struct table planned = TABLE_OF(char);

	for (size_t i = first; i < awaited->probes.count && !diag_failed(diag); i++) {
		struct provider *owner = awaited->probes.items[i]->probe->owner;
		struct kernel_provider *provider = &program_provider_of(owner)->base;
		bool is_new;

		table_insert(&planned, &owner, sizeof(owner), &is_new);
		if (!is_new)
			continue;
		own.count = 0;
		for (size_t k = i; k < awaited->probes.count; k++)
			if (awaited->probes.items[k]->probe->owner == owner)
				vec_push(&own, awaited->probes.items[k]);
		provider->plan(provider, awaited->plan, own.items, own.count, diag);
	}
	table_free(&planned);
	vec_free(&own);
	return diag_failed(diag) ? -1 : 0;
}

static int turn_on(struct awaited *awaited, size_t first_probe, struct diag *diag)
{
	struct plan *plan = awaited->plan;
	struct steps steps = plan->steps;
	size_t first_tap = plan->sampled_taps.count, first_watch = watches_count(plan->watches);

	plan->steps = (struct steps){ 0 };
	if (plan_probes(awaited, first_probe, diag) == 0 &&
	    define_sampled_taps(plan, first_tap, diag) == 0)
		journal_run(awaited->journal, &plan->steps, PHASE_DEFINE, diag);
	steps_free(&plan->steps);
	plan->steps = steps;
	for (size_t i = first_tap; i < plan->sampled_taps.count && !diag_failed(diag); i++)
		locate_tap_captures(plan->sampled_taps.items[i], diag);
	if (!diag_failed(diag) && watches_start_late(plan->watches, first_watch, diag) == 0)
		return 0;
	for (size_t i = first_tap; i < plan->sampled_taps.count; i++)
		plan->sampled_taps.items[i]->listeners.count = 0;
	return -1;
}

static void tell(const struct awaited *awaited, const struct object *object, const char *news)
{
	STRBUF(text);

	text_escape(&text, object->path, strlen(object->path));
	strbuf_printf(&text, ": %.*s", (int)strcspn(news, "\n"), news);
	awaited->plan->printer->notice(awaited->plan->printer, strbuf_text(&text));
}

/* One file's trouble does not end the run. */
static void welcome(struct awaited *awaited, int32_t pid, struct object *object, bool is_stopped)
{
	struct strbuf *warnings = &awaited->context->warnings;
	size_t first = awaited->probes.count, told = warnings->length;
	struct file_key key = key_of(object);
	DIAG(diag);

	if (!object_can_be_probed(object))
		return;
	search_file(awaited, pid, object);
	for (; told < warnings->length; told += strcspn(warnings->bytes + told, "\n") + 1)
		tell(awaited, object, warnings->bytes + told);
	if (awaited->probes.count == first)
		return;
	if (turn_on(awaited, first, &diag) < 0) {
		autofree char *news =
			xasprintf("its probes are not traced: %s", strbuf_text(&diag.text));

		tell(awaited, object, news);
		return;
	}
	*(struct newcomer *)table_insert(&awaited->newcomers, &key, sizeof(key), NULL) =
		(struct newcomer){ awaited->probes.count - first, is_stopped ? pid : 0 };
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
	struct file_key key = key_of(arrival->object);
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

	vec_each(stand_in, &awaited->stand_ins)
		table_free(&(*stand_in)->searched);
	vec_each(probe, &awaited->probes)
		vec_free(&(*probe)->enablings);
	vec_free(&awaited->stand_ins);
	vec_free(&awaited->probes);
	vec_free(&awaited->arrivals);
	table_free(&awaited->newcomers);
	table_free(&awaited->unread);
	arena_free(&awaited->arena);
	free(awaited);
}

struct kernel_provider *awaited_provider_create(struct provider_context *context)
{
	struct awaited *awaited = xmalloc(sizeof(*awaited));

	*awaited = (struct awaited){
		{ { .match = match, .signature = signature },
		  .plan = plan_stand_ins,
		  .free = free_awaited },
		context,
		.newcomers = TABLE_OF(struct newcomer),
		.unread = TABLE_OF(char),
	};
	context->awaited = awaited;
	return &awaited->base;
}
