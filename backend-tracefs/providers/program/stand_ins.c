#include "backend-tracefs/providers/program/stand_ins.h"

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/perf/sampled_taps.h"
#include "backend-tracefs/user/user_stack.h"

struct stand_in {
	struct probe probe;
	struct program_provider *provider;
	struct probe_description description;
	int32_t pid;
	const struct enabled_probe *enabled;
	struct table searched; /* the set of struct file_key */
};

static struct stand_in *stand_in_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct stand_in, probe);
}

/* Returns false if it had been. */
static bool mark_searched(struct stand_in *stand_in, const struct object *object)
{
	struct file_key key = file_key_of(object);
	bool is_new;

	table_insert(&stand_in->searched, &key, sizeof(key), &is_new);
	return is_new;
}

const struct probe *stand_ins_add(struct stand_ins *stand_ins, struct provider *owner,
				  struct program_provider *provider,
				  const struct probe_description *description, int32_t pid)
{
	DIAG(ignored);
	const module_list *known = modules_of(provider, pid, NO_LOC, &ignored);
	struct stand_in *stand_in = arena_new(&stand_ins->arena, struct stand_in);
	const char *name = arena_strdup(&stand_ins->arena, description->provider);

	*stand_in = (struct stand_in){
		{ PROBE_AWAITED, owner, name, description->module, description->function,
		  description->name },
		provider,
		*description,
		pid,
		.searched = TABLE_OF(char),
	};
	stand_in->description.provider = name;
	vec_each(module, known)
		mark_searched(stand_in, module->object);
	vec_push(&stand_ins->all, stand_in);
	return &stand_in->probe;
}

const struct signature *stand_in_signature(UNUSED struct provider *provider,
					   const struct probe *probe, UNUSED struct diag *diag)
{
	return stand_in_of(probe)->provider->kind->unknown_signature;
}

static bool covers(const struct stand_in *stand_in, int32_t pid)
{
	return stand_in->enabled && (stand_in->pid == EVERY_PROCESS || stand_in->pid == pid);
}

bool stand_ins_cover(const struct stand_ins *stand_ins, int32_t pid)
{
	vec_each(stand_in, &stand_ins->all)
		if (covers(*stand_in, pid))
			return true;
	return false;
}

/* The buffers for firings are made at the start, and sized by what their watches take. */
static void reserve_buffers(struct plan *plan, const struct enabled_probe *probe)
{
	struct watch *watch = watches_add(plan->watches, WATCH_FIRINGS, "probes that come later");

	vec_each(enabling, &probe->enablings)
		if (is_needed(plan_needs(plan, enabling->clause)->ustack))
			user_stack_ask(watch, plan->program->options);
}

void stand_ins_plan(struct stand_ins *stand_ins, struct plan *plan,
		    const struct enabled_probe *const *probes, size_t count)
{
	stand_ins->plan = plan;
	for (size_t i = 0; i < count; i++) {
		stand_in_of(probes[i]->probe)->enabled = probes[i];
		reserve_buffers(plan, probes[i]);
	}
}

static void enable(struct stand_ins *stand_ins, struct table *enabled, const struct probe *probe,
		   const struct stand_in *stand_in)
{
	struct enabled_probe **found = table_insert(enabled, &probe, sizeof(probe), NULL);

	if (!*found) {
		*found = arena_new(&stand_ins->arena, struct enabled_probe);
		(*found)->probe = probe;
		(*found)->index = stand_ins->plan->program->probes.count + stand_ins->probes.count;
		vec_push(&stand_ins->probes, *found);
	}
	vec_each(enabling, &stand_in->enabled->enablings)
		enabled_probe_add(*found, *enabling);
}

size_t stand_ins_search(struct stand_ins *stand_ins, int32_t pid, struct object *object)
{
	struct table enabled = TABLE_OF(struct enabled_probe *);
	probe_list matches = { 0 };
	size_t before = stand_ins->probes.count;

	vec_each(each, &stand_ins->all) {
		struct stand_in *stand_in = *each;
		struct module module = { stand_in->pid, .object = object };

		matches.count = 0;
		if (covers(stand_in, pid) && mark_searched(stand_in, object) &&
		    module_matches(stand_in->description.module, &module))
			stand_in->provider->kind->match_module(
				stand_in->provider, &stand_in->description, &module, &matches);
		vec_each(probe, &matches)
			enable(stand_ins, &enabled, *probe, stand_in);
	}
	vec_free(&matches);
	table_free(&enabled);
	return stand_ins->probes.count - before;
}

static int plan_probes(struct stand_ins *stand_ins, size_t first, struct diag *diag)
{
	VEC(const struct enabled_probe *) own = { 0 };
	struct table planned = TABLE_OF(char);

	for (size_t i = first; i < stand_ins->probes.count && !diag_failed(diag); i++) {
		struct provider *owner = stand_ins->probes.items[i]->probe->owner;
		struct kernel_provider *provider = &program_provider_of(owner)->base;
		bool is_new;

		table_insert(&planned, &owner, sizeof(owner), &is_new);
		if (!is_new)
			continue;
		own.count = 0;
		for (size_t k = i; k < stand_ins->probes.count; k++)
			if (stand_ins->probes.items[k]->probe->owner == owner)
				vec_push(&own, stand_ins->probes.items[k]);
		provider->plan(provider, stand_ins->plan, own.items, own.count, diag);
	}
	table_free(&planned);
	vec_free(&own);
	return diag_failed(diag) ? -1 : 0;
}

int stand_ins_turn_on(struct stand_ins *stand_ins, size_t count, struct journal *journal,
		      struct diag *diag)
{
	struct plan *plan = stand_ins->plan;
	struct steps steps = plan->steps;
	size_t first_tap = plan->sampled_taps.count, first_watch = watches_count(plan->watches);

	plan->steps = (struct steps){ 0 };
	if (plan_probes(stand_ins, stand_ins->probes.count - count, diag) == 0 &&
	    define_sampled_taps(plan, first_tap, diag) == 0)
		journal_run(journal, &plan->steps, PHASE_DEFINE, diag);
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

void stand_ins_free(struct stand_ins *stand_ins)
{
	vec_each(stand_in, &stand_ins->all)
		table_free(&(*stand_in)->searched);
	vec_each(probe, &stand_ins->probes)
		vec_free(&(*probe)->enablings);
	vec_free(&stand_ins->all);
	vec_free(&stand_ins->probes);
	arena_free(&stand_ins->arena);
}
