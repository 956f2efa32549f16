#include "backend-tracefs/providers/program/placeholders.h"

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/capture/family.h"
#include "backend-tracefs/capture/sampled_taps.h"
#include "backend-tracefs/capture/semaphores.h"
#include "backend-tracefs/capture/user_stack.h"

struct placeholder {
	struct probe probe;
	struct program_provider *provider;
	struct probe_description description;
	int32_t pid;
	const struct enabled_probe *enabled;
	const struct family *family; /* of that process, or NULL */
	struct table searched;	     /* the set of struct file_key */
};

static struct placeholder *placeholder_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct placeholder, probe);
}

/* Returns false if it had been. */
static bool mark_searched(struct placeholder *placeholder, const struct object *object)
{
	struct file_key key = file_key_of(object);
	bool is_new;

	table_insert(&placeholder->searched, &key, sizeof(key), &is_new);
	return is_new;
}

const struct probe *placeholders_add(struct placeholders *placeholders, struct provider *owner,
				     struct program_provider *provider,
				     const struct probe_description *description, int32_t pid)
{
	DIAG(ignored);
	const module_list *known = modules_of(provider, pid, NO_LOC, &ignored);
	struct placeholder *placeholder = arena_new(&placeholders->arena, struct placeholder);
	const char *name = arena_strdup(&placeholders->arena, description->provider);

	*placeholder = (struct placeholder){
		{ PROBE_DEFERRED, owner, name, description->module, description->function,
		  description->name },
		provider,
		*description,
		pid,
		.searched = TABLE_OF(char),
	};
	placeholder->description.provider = name;
	vec_each(module, known)
		mark_searched(placeholder, module->object);
	vec_push(&placeholders->all, placeholder);
	return &placeholder->probe;
}

const struct signature *placeholder_signature(UNUSED struct provider *provider,
					      const struct probe *probe, UNUSED struct diag *diag)
{
	return placeholder_of(probe)->provider->kind->unknown_signature;
}

static bool covers(const struct placeholder *placeholder, int32_t pid)
{
	return placeholder->enabled &&
	       (!placeholder->family || family_has(placeholder->family, pid));
}

bool placeholders_cover(const struct placeholders *placeholders, int32_t pid)
{
	vec_each(placeholder, &placeholders->all)
		if (covers(*placeholder, pid))
			return true;
	return false;
}

/* The buffers for firings are made at the start, and sized by what their watches take. */
static void reserve_buffers(struct plan *plan, const struct enabled_probe *probe)
{
	struct watch *watch = plan_watch(plan, WATCH_FIRINGS, "probes that come later");

	vec_each(enabling, &probe->enablings)
		if (is_needed(plan_needs(plan, enabling->clause)->ustack))
			user_stack_ask(watch, plan->program->options);
}

void placeholders_plan(struct placeholders *placeholders, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count)
{
	placeholders->plan = plan;
	for (size_t i = 0; i < count; i++) {
		struct placeholder *placeholder = placeholder_of(probes[i]->probe);

		placeholder->enabled = probes[i];
		if (placeholder->pid != EVERY_PROCESS)
			placeholder->family = plan_family(plan, placeholder->pid);
		reserve_buffers(plan, probes[i]);
	}
}

static void enable(struct placeholders *placeholders, struct table *enabled,
		   const struct probe *probe, const struct placeholder *placeholder)
{
	struct enabled_probe **found = table_insert(enabled, &probe, sizeof(probe), NULL);

	if (!*found) {
		*found = arena_new(&placeholders->arena, struct enabled_probe);
		(*found)->probe = probe;
		(*found)->index =
			placeholders->plan->program->probes.count + placeholders->probes.count;
		vec_push(&placeholders->probes, *found);
	}
	vec_each(enabling, &placeholder->enabled->enablings)
		enabled_probe_add(*found, *enabling);
}

size_t placeholders_search(struct placeholders *placeholders, int32_t pid, struct object *object)
{
	struct table enabled = TABLE_OF(struct enabled_probe *);
	probe_list matches = { 0 };
	size_t before = placeholders->probes.count;

	vec_each(each, &placeholders->all) {
		struct placeholder *placeholder = *each;
		struct module module = { placeholder->pid, .object = object };

		matches.count = 0;
		if (covers(placeholder, pid) && mark_searched(placeholder, object) &&
		    module_matches(placeholder->description.module, &module))
			placeholder->provider->kind->match_module(placeholder->provider,
								  &placeholder->description,
								  &module, &matches);
		vec_each(probe, &matches)
			enable(placeholders, &enabled, *probe, placeholder);
	}
	vec_free(&matches);
	table_free(&enabled);
	return placeholders->probes.count - before;
}

static int plan_probes(struct placeholders *placeholders, struct plan *plan, size_t first,
		       struct diag *diag)
{
	VEC(const struct enabled_probe *) own = { 0 };
	struct table planned = TABLE_OF(char);

	for (size_t i = first; i < placeholders->probes.count && !diag_failed(diag); i++) {
		struct provider *owner = placeholders->probes.items[i]->probe->owner;
		struct kernel_provider *provider = &program_provider_of(owner)->base;
		bool is_new;

		table_insert(&planned, &owner, sizeof(owner), &is_new);
		if (!is_new)
			continue;
		own.count = 0;
		for (size_t k = i; k < placeholders->probes.count; k++)
			if (placeholders->probes.items[k]->probe->owner == owner)
				vec_push(&own, placeholders->probes.items[k]);
		provider->plan(provider, plan, own.items, own.count, diag);
	}
	table_free(&planned);
	vec_free(&own);
	return diag_failed(diag) ? -1 : 0;
}

int placeholders_turn_on(struct placeholders *placeholders, size_t count, struct run *run,
			 struct journal *journal, struct watches *watches, struct diag *diag)
{
	struct plan *plan =
		plan_extend(placeholders->extensions.count ? *vec_last(&placeholders->extensions)
							   : placeholders->plan);

	vec_push(&placeholders->extensions, plan);
	if (plan_probes(placeholders, plan, placeholders->probes.count - count, diag) == 0 &&
	    define_sampled_taps(plan, diag) == 0 &&
	    journal_run(journal, &plan->steps, PHASE_DEFINE, diag) == 0 &&
	    locate_captures(plan, diag) == 0 &&
	    watches_start_late(watches, &plan->watches, diag) == 0 &&
	    semaphores_raise(run, plan, diag) == 0)
		return 0;
	vec_each(tap, &plan->sampled_taps)
		(*tap)->listeners.count = 0;
	return -1;
}

void placeholders_free(struct placeholders *placeholders)
{
	vec_each(placeholder, &placeholders->all)
		table_free(&(*placeholder)->searched);
	vec_each(probe, &placeholders->probes)
		vec_free(&(*probe)->enablings);
	vec_each(plan, &placeholders->extensions)
		plan_free(*plan);
	vec_free(&placeholders->extensions);
	vec_free(&placeholders->all);
	vec_free(&placeholders->probes);
	arena_free(&placeholders->arena);
}
