#include "backend-tracefs/providers/stable.h"

#include "backend-tracefs/capture/iterator.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/capture/slot_account.h"

struct stable_probe {
	struct probe probe;
	const struct stable_row *first_row;
};

struct stable_provider {
	struct kernel_provider base;
	struct provider_context *context;
	const struct stable_table *table;
	struct arena arena;
	VEC(struct stable_probe) probes;
	void *state;
};

struct planned_row {
	struct stable_provider *stable;
	const struct stable_row *row;
	struct extractor *extractor;
};

const struct signature increment_signature = SIGNATURE(PLAIN_ARGUMENT(INCREMENT, "uint64_t"));

/* Where Solaris keeps these probes. Published scripts name them. */
static const char *const modules[] = { "vmlinux", "genunix", "unix", "ip" };

static struct stable_provider *stable_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct stable_provider, base.provider);
}

static const struct stable_row *rows_end(const struct stable_provider *stable)
{
	return stable->table->rows + stable->table->row_count;
}

/* A hook needs all of its row's sources, whatever the clauses read. */
static const char *field_obstacle(struct system *system, const struct stable_row *row)
{
	const struct event_format *event = system_event(system, row->site.system, row->site.name);

	for (int slot = 0; slot < STABLE_SOURCES; slot++) {
		const struct fetch *source = row->sources[slot];

		if (source && fetch_is_field(source) && !event_field_find(event, source->name))
			return arena_printf(&system->arena, "%s has no field '%s' in this %s",
					    site_title(system, row->site), source->name,
					    system->noun);
	}
	return NULL;
}

static const char *row_obstacle(struct system *system, const struct stable_row *row)
{
	bool reads_arguments = false;

	for (int slot = 0; slot < STABLE_SOURCES; slot++)
		reads_arguments |=
			row->sources[slot] && fetch_base(row->sources[slot])->op == FETCH_PARAMETER;

	const char *obstacle =
		site_obstacle(system, row->site, reads_arguments && !row->suits_copy);

	if (!obstacle && row->obstacle)
		obstacle = row->obstacle(system);
	if (obstacle || row->site.kind != SITE_TRACEPOINT || !row->adjust)
		return obstacle;
	return field_obstacle(system, row);
}

/* Whether the row is one of those at which the probe fires, on that route. */
static bool serves(struct system *system, const struct stable_row *row, const char *probe,
		   int route)
{
	return row->route == route && !strcmp(row->name, probe) &&
	       (!row->is_optional || site_resolve(system, row->site).name);
}

/* NULL if there is no such route. */
static const struct stable_row *first_row_of(const struct stable_provider *stable,
					     const char *probe, int route)
{
	for (const struct stable_row *row = stable->table->rows; row < rows_end(stable); row++)
		if (row->route == route && !strcmp(row->name, probe))
			return row;
	return NULL;
}

static const char *route_obstacle(const struct stable_provider *stable,
				  const struct stable_row *first, bool needs_context)
{
	struct system *system = stable->context->system;
	const char *obstacle = NULL;
	bool has_site = false;

	for (const struct stable_row *row = first; row < rows_end(stable) && !obstacle; row++) {
		if (!serves(system, row, first->name, first->route))
			continue;
		has_site = true;
		obstacle = needs_context && row->is_in_other_thread
				   ? "it fires in another thread, and a clause takes a stack or "
				     "curthread, or times the switch"
				   : row_obstacle(system, row);
	}
	return has_site ? obstacle : row_obstacle(system, first);
}

/* `plan` may be NULL. Without a route, `obstacle` is that of the first which suits the clauses. */
static int choose_route(const struct stable_provider *stable, const char *probe, bool needs_context,
			struct plan *plan, const char **obstacle)
{
	const struct stable_row *first;

	*obstacle = NULL;
	for (int route = 0; (first = first_row_of(stable, probe, route)); route++) {
		const char *own = first->refusal ?: route_obstacle(stable, first, needs_context);

		if (plan && first_row_of(stable, probe, 1))
			route_note(
				plan,
				arena_printf(&plan->arena, "%s:::%s", stable->table->name, probe),
				site_title(plan->system, first->site), own);
		if (!own)
			return route;
		if (!(needs_context && first->is_in_other_thread))
			*obstacle = *obstacle ?: own;
	}
	return NO_ROUTE;
}

/* NULL if the probe can fire. */
static const char *find_obstacle(const struct stable_provider *stable,
				 const struct stable_probe *probe)
{
	const char *obstacle;

	return choose_route(stable, probe->probe.name, false, NULL, &obstacle) == NO_ROUTE
		       ? obstacle
		       : NULL;
}

/* Those of the first route, unless it needs more than events. */
static void note_missing_events(const struct stable_provider *stable,
				const struct stable_probe *probe)
{
	struct system *system = stable->context->system;
	const char *name = probe->probe.name;

	for (const struct stable_row *row = probe->first_row; row < rows_end(stable); row++)
		if (!row->route && !row->is_optional && !strcmp(row->name, name) &&
		    (row->refusal || row->site.kind != SITE_TRACEPOINT))
			return;
	if (stable->table->event_system) {
		provider_miss_event(stable->context, stable->table->event_system, NULL);
		return;
	}
	for (const struct stable_row *row = probe->first_row; row < rows_end(stable); row++)
		if (serves(system, row, name, 0) && !site_resolve(system, row->site).name)
			provider_miss_event(stable->context, row->site.system, row->site.name);
}

static bool matches_place(const struct stable_table *table,
			  const struct probe_description *description)
{
	if (table->module)
		return probe_part_matches(description->function, "");
	for (size_t i = 0; i < COUNT_OF(modules); i++)
		if (probe_part_matches(description->module, modules[i]))
			return probe_part_matches(description->function, "");
	return false;
}

/* Counts that leave some probes out would look whole. */
static void warn_of_omission(const struct stable_provider *stable, size_t count,
			     const char *example)
{
	autofree char *text =
		xasprintf("left out %zu of %s's probes, which this %s cannot give: %s", count,
			  stable->table->name, stable->context->system->noun, example);

	provider_warn_once(stable->context, text);
}

static char *describe_refusal(const struct probe *probe, const char *obstacle)
{
	return xasprintf("%s:::%s cannot fire: %s", probe->provider, probe->name, obstacle);
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct stable_provider *stable = stable_of(provider);
	const char *name = stable->table->name;
	bool is_named = !strcmp(description->provider, name);
	bool must_exist = is_named && !stable->context->system->options->zdefs;
	autofree char *refusal = NULL;
	autofree char *omission = NULL;
	size_t before = matches->count, omitted = 0;

	if (stable->table->module
		    ? strcmp(description->module, stable->table->module) != 0
		    : stable->table->module_apart &&
			      !strcmp(description->module, stable->table->module_apart))
		return 0;
	if (!matches_place(stable->table, description)) {
		if (!must_exist)
			return 0;
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "Linux has no %s probes for a particular module or function, "
				  "such as '%s:%s'; those of the whole kernel are %s:::%s",
				  name, description->module, description->function, name,
				  description->name);
	}
	vec_each(probe, &stable->probes) {
		if (!probe_part_matches(description->name, probe->probe.name))
			continue;
		if (!provider_is_asked(stable->context, name, description, diag))
			return diag_failed(diag) ? -1 : 0;

		const char *obstacle = find_obstacle(stable, probe);

		if (!obstacle)
			vec_push(matches, &probe->probe);
		else if (!refusal)
			refusal = describe_refusal(&probe->probe, obstacle);
		if (obstacle && !probe->first_row->refusal && !omitted++)
			omission = describe_refusal(&probe->probe, obstacle);
		if (obstacle && is_named)
			note_missing_events(stable, probe);
	}
	/* -Z excuses a probe that Linux lacks, but not one that fired unseen. */
	if (refusal && (omitted ? is_named : must_exist) && matches->count == before)
		return diag_error(diag, description->loc, "D_PDESC_ZERO", "%s",
				  omission ?: refusal);
	if (omitted && (system_has(stable->context->system, FEATURE_CONTROL) ||
			(is_named && !stable->context->only_lists)))
		warn_of_omission(stable, omitted, omission);
	return 0;
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	static const struct signature none;
	const struct stable_row *row = CONTAINER_OF(probe, struct stable_probe, probe)->first_row;

	return row->signature ? row->signature : &none;
}

/*
 * Only the `wanted` slots are resolved, so that one that needs BTF matters only if it is read.
 * Returns why one cannot be, or NULL.
 */
static const char *bind_row(struct stable_provider *stable, const struct stable_row *row,
			    uint64_t wanted, struct binding *binding)
{
	struct system *system = stable->context->system;
	struct speller speller = { system, &stable->arena,
				   .site = site_resolve(system, row->site) };
	const char *obstacle = NULL;

	*binding = (struct binding){ speller.site, .sound_pointers = stable->table->sound_pointers,
				     .sees_tracer = stable->table->sees_tracer || row->sees_tracer,
				     .subject = stable->table->is_about_argument &&
						stable->table->is_about_argument(row->name),
				     .is_whole = !row->adjust };
	for (int slot = 0; slot < STABLE_SOURCES; slot++) {
		const struct fetch *source = row->sources[slot];

		if (!source || !(row->adjust || (wanted >> slot & 1)))
			continue;
		speller.obstacle = NULL;
		source = speller_resolve(&speller, source);
		obstacle = obstacle ?: speller.obstacle;
		binding->sources[slot] = speller.obstacle ? NULL : source;
		binding->always |= (uint64_t)(row->adjust || source->op == FETCH_CONSTANT) << slot;
		binding->is_whole &= !speller.obstacle && source->op != FETCH_CONSTANT;
	}
	return obstacle;
}

static void bind(struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	struct stable_provider *stable = stable_of(&provider->provider);
	const char *obstacle;
	int route = choose_route(stable, probe->name, false, NULL, &obstacle);
	struct binding binding;

	for (const struct stable_row *row = stable->table->rows; row < rows_end(stable); row++) {
		if (!serves(stable->context->system, row, probe->name, route))
			continue;
		bind_row(stable, row, UINT64_MAX, &binding);
		vec_push(bindings, binding);
	}
}

static void fire(void *context, const struct hit *hit)
{
	const struct planned_row *planned = context;
	const struct stable_row *row = planned->row;

	if (lacks_context(extractor_tap(planned->extractor), hit))
		return;

	struct stable_firing firing = { planned->stable->context,
					planned->stable->state,
					row,
					hit,
					planned->extractor,
					extractor_firing(planned->extractor, hit) };

	if (!row->adjust || row->adjust(&firing))
		extractor_fire(planned->extractor);
}

/* Those that are read, and those that cost nothing to resolve. */
static uint64_t slots_to_bind(struct plan *plan, const struct stable_row *row,
			      const struct enabled_probe *probe)
{
	uint64_t slots = 0;

	for (int slot = 0; slot < STABLE_SOURCES && !row->adjust; slot++)
		if (row->sources[slot] && (!fetch_has_member(row->sources[slot]) ||
					   probe_takes_slots(plan, probe, 1 << slot)))
			slots |= 1 << slot;
	return slots;
}

static int refuse(const struct enabled_probe *probe, const char *obstacle, struct diag *diag)
{
	autofree char *text = describe_refusal(probe->probe, obstacle);

	return diag_error(diag, probe_loc(probe), NULL, "%s", text);
}

static int plan_row(struct stable_provider *stable, struct plan *plan, const struct stable_row *row,
		    const struct enabled_probe *probe, struct diag *diag)
{
	struct binding binding;
	const char *obstacle = bind_row(stable, row, slots_to_bind(plan, row, probe), &binding);

	if (obstacle)
		return refuse(probe, obstacle, diag);
	if (stable->table->prepare_row &&
	    stable->table->prepare_row(stable->state, plan, row, diag) < 0)
		return -1;

	struct planned_row planned = { stable, row, extractor_plan(plan, probe, &binding, diag) };

	if (!planned.extractor)
		return -1;
	tap_listen(
		extractor_tap(planned.extractor),
		(struct listener){ fire, arena_copy(&plan->arena, &planned, sizeof(planned)),
				   .sees_tracer = binding.sees_tracer,
				   .prefilter = extractor_prefilter(planned.extractor, &binding) });
	return 0;
}

static bool takes_own_thread(const struct stable_provider *stable, const struct plan *plan,
			     const struct enabled_probe *probe)
{
	const char *obstacle;

	return probe_reads_context(plan, probe) ||
	       (stable->table->prefers_own_thread && system_has(plan->system, FEATURE_CONTROL) &&
		stable->table->prefers_own_thread(plan, probe) &&
		choose_route(stable, probe->probe->name, true, NULL, &obstacle) != NO_ROUTE);
}

static int plan_probes(struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct stable_provider *stable = stable_of(&provider->provider);
	const struct stable_table *table = stable->table;
	int *routes = arena_array(&plan->arena, int, count);
	const char *obstacle;

	for (size_t i = 0; i < count; i++) {
		routes[i] =
			choose_route(stable, probes[i]->probe->name,
				     takes_own_thread(stable, plan, probes[i]), plan, &obstacle);
		if (routes[i] == NO_ROUTE)
			return refuse(probes[i], obstacle, diag);
		if (table->prepare && runs_in_vm(probes[i]) &&
		    table->prepare(stable->context, stable->state, plan, probes[i], diag) < 0)
			return -1;
	}
	for (const struct stable_row *row = table->rows; row < rows_end(stable); row++)
		for (size_t i = 0; i < count; i++)
			if (serves(plan->system, row, probes[i]->probe->name, routes[i]) &&
			    runs_in_vm(probes[i]) &&
			    plan_row(stable, plan, row, probes[i], diag) < 0)
				return -1;
	return 0;
}

static void free_provider(struct kernel_provider *provider)
{
	struct stable_provider *stable = stable_of(&provider->provider);

	if (stable->table->free_state)
		stable->table->free_state(stable->state);
	vec_free(&stable->probes);
	arena_free(&stable->arena);
	free(stable);
}

static bool has_probe(const struct stable_provider *stable, const char *name)
{
	vec_each(probe, &stable->probes)
		if (!strcmp(probe->probe.name, name))
			return true;
	return false;
}

struct kernel_provider *stable_provider_create(struct provider_context *context,
					       const struct stable_table *table)
{
	struct stable_provider *stable = xcalloc(1, sizeof(*stable));

	stable->base = (struct kernel_provider){
		{ .match = match, .signature = signature }, plan_probes, bind, .free = free_provider
	};
	stable->context = context;
	stable->table = table;
	stable->state = arena_alloc(&stable->arena, table->state_size);
	for (const struct stable_row *row = table->rows; row < rows_end(stable); row++) {
		if (has_probe(stable, row->name))
			continue;

		uint32_t id = row->refusal ? 0 : FIRST_STABLE_ID + context->stable_probe_count++;

		vec_push(&stable->probes,
			 (struct stable_probe){ { id, &stable->base.provider, table->name,
						  table->module ?: modules[0], "", row->name },
						row });
	}
	return &stable->base;
}
