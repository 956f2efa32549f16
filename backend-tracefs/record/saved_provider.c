#include "backend-tracefs/record/saved_provider.h"

#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

#define ONLY_USED "the recording holds only the kernel's types and names that its own script used"

static struct saved_provider *saved_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct saved_provider, base.provider);
}

static char *title_of(const struct probe *probe)
{
	return xasprintf("%s:%s:%s:%s", probe->provider, probe->module, probe->function,
			 probe->name);
}

const struct probe *saved_provider_with_title_of(const struct saved_provider *provider,
						 const struct probe *probe)
{
	autofree char *title = title_of(probe);
	const struct probe **saved = table_find(&provider->by_title, title, strlen(title));

	return saved ? *saved : NULL;
}

/* Each tracepoint stands alone. Any other provider's records may be only those that were wanted. */
static bool has_only_saved_probes(const struct setup *setup, const char *name)
{
	vec_each(saved, &setup->probes)
		if (!saved->is_builtin && !saved->was_off && !strcmp(saved->probe.provider, name))
			return strcmp(name, "sdt") != 0;
	return false;
}

static bool is_same_description(const struct probe_description *a,
				const struct probe_description *b)
{
	return !strcmp(a->provider, b->provider) && !strcmp(a->module, b->module) &&
	       !strcmp(a->function, b->function) && !strcmp(a->name, b->name);
}

static bool part_matches(const char *pattern, const char *earlier_pattern, const char *part)
{
	return !strcmp(pattern, earlier_pattern) || probe_part_matches(pattern, part);
}

/* A spelling that matched once, such as a.out for a module, still does. */
static bool matches_as(const struct probe_description *parts,
		       const struct probe_description *earlier, const struct probe *probe)
{
	return part_matches(parts->provider, earlier->provider, probe->provider) &&
	       part_matches(parts->module, earlier->module, probe->module) &&
	       part_matches(parts->function, earlier->function, probe->function) &&
	       part_matches(parts->name, earlier->name, probe->name);
}

static void add_once(probe_list *matches, struct table *seen, const struct probe *probe)
{
	bool is_new;

	table_insert(seen, &probe, sizeof(probe), &is_new);
	if (is_new)
		vec_push(matches, probe);
}

static void match_others(struct saved_provider *provider, const struct probe_description *parts,
			 probe_list *matches, struct table *seen, struct diag *diag)
{
	probe_list others = { 0 };
	const char *name = "";
	bool is_shut = false;

	backend_match(provider->backend, parts, &others, diag);
	vec_each(other, &others) {
		const struct probe *saved = saved_provider_with_title_of(provider, *other);

		if (strcmp(name, (*other)->provider) != 0) {
			name = (*other)->provider;
			is_shut = has_only_saved_probes(provider->setup, name);
		}
		if (saved || !is_shut)
			add_once(matches, seen, saved ? saved : *other);
	}
	vec_free(&others);
}

static int explain_absence(const struct setup *setup, const struct probe_description *parts,
			   const struct diag *cause, struct diag *diag)
{
	bool is_shut = has_only_saved_probes(setup, parts->provider);

	if ((!is_shut || describes_builtin(parts)) && !diag_failed(cause))
		return 0;
	if (!is_shut && !cause->tag)
		return diag_forward(diag, cause);
	diag_error(diag, parts->loc, "D_PDESC_ZERO", "the recording lacks %s:%s:%s:%s",
		   parts->provider, parts->module, parts->function, parts->name);
	diag_note(diag, NO_LOC,
		  "-l lists what it has; to record this, run the script with --record");
	return -1;
}

/* Returns whether the recording's own script had the same description. */
static bool match_same(const struct setup *setup, const struct probe_description *parts,
		       probe_list *matches)
{
	vec_each(earlier, &setup->descriptions) {
		if (!is_same_description(parts, &earlier->parts))
			continue;
		vec_each(index, &earlier->probes)
			vec_push(matches, &setup->probes.items[*index].probe);
		return true;
	}
	return false;
}

static void match_new(struct saved_provider *provider, const struct probe_description *parts,
		      probe_list *matches, struct diag *cause)
{
	const struct setup *setup = provider->setup;
	struct table seen = TABLE_OF(char);

	vec_each(earlier, &setup->descriptions)
		vec_each(index, &earlier->probes)
			if (!setup->probes.items[*index].was_off &&
			    matches_as(parts, &earlier->parts, &setup->probes.items[*index].probe))
				add_once(matches, &seen, &setup->probes.items[*index].probe);
	match_others(provider, parts, matches, &seen, cause);
	table_free(&seen);
}

static bool is_literal(const char *part)
{
	return *part && !strpbrk(part, "*?[");
}

static bool part_is_within(const char *part, const char *earlier)
{
	return !*earlier || !strcmp(part, earlier) ||
	       (is_literal(part) && probe_part_matches(earlier, part));
}

/* Whether it could match, on the live system, probes that the recording knows nothing of. */
static bool reaches_further(const struct setup *setup, const struct probe_description *parts)
{
	bool is_by_function =
		!strcmp(parts->provider, "fbt") || !strcmp(parts->provider, "syscall");

	if (is_literal(is_by_function ? parts->function : parts->name))
		return false;
	vec_each(earlier, &setup->descriptions)
		if (part_is_within(parts->provider, earlier->parts.provider) &&
		    part_is_within(parts->module, earlier->parts.module) &&
		    part_is_within(parts->function, earlier->parts.function) &&
		    part_is_within(parts->name, earlier->parts.name) && earlier->probes.count &&
		    !setup->probes.items[earlier->probes.items[0]].was_off)
			return false;
	return true;
}

/* Nobody chose an incident's probes, so nobody knows which of them a pattern will find. */
static int check_reach(struct saved_provider *provider, const struct probe_description *parts,
		       struct diag *diag)
{
	struct provider_context *context = &provider->backend->context;

	if (!setup_is_of_incident(provider->setup) || context->only_lists ||
	    !reaches_further(provider->setup, parts))
		return 0;

	autofree char *text =
		xasprintf("the recording has only some of %s:%s:%s:%s", parts->provider,
			  parts->module, parts->function, parts->name);

	if (provider->is_for_tool)
		return diag_error(diag, parts->loc, NULL, "%s", text);
	provider_warn_once(context, text);
	return 0;
}

/* Live, this stands for a few usual rates. Here it is for those that were sampled at. */
static bool is_any_rate(const struct probe_description *parts)
{
	return !strcmp(parts->provider, "profile") && !strcmp(parts->name, "profile-*");
}

static int match(struct provider *base, const struct probe_description *parts, probe_list *matches,
		 struct diag *diag)
{
	struct saved_provider *provider = saved_of(base);
	size_t before = matches->count;
	bool is_same = !is_any_rate(parts) && match_same(provider->setup, parts, matches);
	DIAG(cause);

	if (!is_same)
		match_new(provider, parts, matches, &cause);
	if (saved_calls_match(provider->calls, parts, provider->is_same_script, matches, before,
			      diag) < 0)
		return -1;
	if (!is_same && !is_any_rate(parts) && matches->count > before)
		return check_reach(provider, parts, diag);
	if (is_same || matches->count > before || provider->backend->system->options->zdefs)
		return 0;
	return explain_absence(provider->setup, parts, &cause, diag);
}

static void preview(struct provider *base, const struct probe_description *parts)
{
	backend_preview(saved_of(base)->backend, parts);
}

static const struct signature *signature(UNUSED struct provider *base, const struct probe *probe,
					 UNUSED struct diag *diag)
{
	static const struct signature unknown = { .untyped_reason = ONLY_USED };

	return CONTAINER_OF(probe, struct saved_probe, probe)->signature ?: &unknown;
}

static const struct setup *setup_of(struct kernel_names *names)
{
	return CONTAINER_OF(names, struct saved_provider, names)->setup;
}

static const struct type *find_type(struct kernel_names *names, const char *module,
				    enum type_namespace space, const char *name)
{
	const struct saved_name *saved =
		setup_find_name(setup_of(names), setup_type_kind(space), module, name);

	return saved ? saved->type : NULL;
}

static bool find_enumerator(struct kernel_names *names, const char *name, int64_t *value)
{
	const struct saved_name *saved =
		setup_find_name(setup_of(names), NAME_ENUMERATOR, NULL, name);

	if (saved)
		*value = saved->value;
	return saved;
}

static int find_symbol(struct kernel_names *names, const char *module, const char *name,
		       struct loc loc, uint64_t *address, const struct type **type,
		       struct diag *diag)
{
	const struct saved_name *saved =
		setup_find_name(setup_of(names), NAME_SYMBOL, module, name);

	if (!saved)
		return diag_error(diag, loc, "D_IDENT_UNDEF", "%s`%s is not known: " ONLY_USED,
				  module ? module : "", name);
	*address = saved->value;
	*type = saved->type;
	return 0;
}

static const char *missing_types_reason(UNUSED struct kernel_names *names)
{
	return ONLY_USED;
}

static bool find_in_program(struct program_finder *finder, const struct program_query *query,
			    struct program_answer *answer)
{
	struct setup *setup = CONTAINER_OF(finder, struct saved_provider, finder)->setup;
	struct saved_name name = setup_name_query(setup, query);
	const struct saved_name *saved = setup_find_name(setup, name.kind, name.module, name.name);

	if (!saved || (query->kind == PROGRAM_TYPE && !saved->type))
		return false;
	*answer = (struct program_answer){ saved->type, .value = saved->value };
	return true;
}

void saved_provider_init(struct saved_provider *provider, struct backend *backend,
			 struct setup *setup)
{
	*provider = (struct saved_provider){
		.base.provider = { preview, match, .signature = signature },
		.names = { find_type, find_enumerator, find_symbol, missing_types_reason,
			   &provider->finder },
		.finder = { find_in_program },
		.providers = { backend->builtin, &provider->base.provider },
		.backend = backend,
		.setup = setup,
		.calls = saved_calls_create(backend, setup),
		.by_title = TABLE_OF(const struct probe *),
	};
	vec_each(saved, &setup->probes) {
		autofree char *title = title_of(&saved->probe);

		saved->probe.owner = &provider->base.provider;
		if (!saved->is_builtin && !saved->was_off)
			*(const struct probe **)table_insert(&provider->by_title, title,
							     strlen(title), NULL) = &saved->probe;
	}
}

void saved_provider_free(struct saved_provider *provider)
{
	saved_calls_free(provider->calls);
	table_free(&provider->by_title);
}

void saved_provider_offer(struct saved_provider *provider, struct compile_request *request)
{
	struct setup *setup = provider->setup;
	struct provider_context *context = &provider->backend->context;

	provider->is_same_script = !strcmp(setup_spell_script(setup, request), setup->script);
	for (struct span rest = span_of(setup->warnings);
	     provider->is_same_script && !span_is_empty(rest);) {
		struct span line = span_take_until(&rest, '\n');

		provider_warn(context, "%.*s", SPAN_ARGS(line));
	}
	request->target = setup->target;
	request->ids = &setup->ids;
	request->providers = provider->providers;
	request->provider_count = COUNT_OF(provider->providers);
	request->kernel_names = &provider->names;
}

const struct saved_probe *saved_provider_find(const struct saved_provider *provider,
					      const struct probe *probe)
{
	if (probe->owner == &provider->base.provider)
		return CONTAINER_OF(probe, struct saved_probe, probe);
	for (size_t i = 0; probe_is_builtin(probe) && i < provider->setup->probes.count; i++) {
		const struct saved_probe *saved = &provider->setup->probes.items[i];

		if (saved->is_builtin && !strcmp(saved->probe.name, probe->name))
			return saved;
	}
	return NULL;
}

static int refuse(const struct enabled_probe *probe, const char *what, struct loc loc,
		  struct diag *diag)
{
	autofree char *title = title_of(probe->probe);
	STRBUF(safe);

	text_escape(&safe, title, strlen(title));
	diag_error(diag, loc, NULL, "the recording lacks %s at %s", what, safe.bytes);
	diag_note(
		diag, NO_LOC,
		"its own script did not read that there; to record it, run this one with --record");
	return -1;
}

static bool covers(const struct saved_read *had, const struct saved_read *wanted)
{
	uint64_t offset = (uint64_t)wanted->offset - had->offset;

	if (strcmp(had->base, wanted->base) != 0 || offset >= had->size)
		return false;
	return had->is_text ? wanted->is_text && !offset
			    : wanted->is_text || wanted->size <= had->size - offset;
}

static bool has_read(struct setup *setup, const struct saved_probe *saved,
		     const struct enabled_probe *probe, const struct memory_read *read)
{
	const struct origin *root = origin_start(&read->address);

	if (root->kind == ORIGIN_ARGUMENT && (!root->clause || clause_is_on(root->clause, probe)) &&
	    !(saved->pointer_slots >> root->slot & 1))
		return true;
	/* Memory behind a bare number is an error in a live run too. Old files list no sums. */
	if (saved->is_builtin && (!read->is_of_kernel_state || origin_weight(&read->address)))
		return true;

	struct saved_read wanted = setup_spell_read(setup, probe, read);

	vec_each(had, &saved->reads)
		if (covers(had, &wanted))
			return true;
	return false;
}

static int check_clause(struct setup *setup, const struct saved_probe *saved,
			const struct enabled_probe *probe, const struct clause *clause,
			const struct clause_needs *needs, struct diag *diag)
{
	uint64_t missing = saved->is_builtin ? 0 : needs->slots & ~saved->slots;

	if (saved->was_off)
		return refuse(probe, "the firings", clause->loc, diag);
	if (missing)
		return refuse(probe,
			      arena_printf(&setup->arena, "argument %d", __builtin_ctzll(missing)),
			      clause->loc, diag);
	if (is_needed(needs->stack) && !saved->has_stack && !saved->is_builtin)
		return refuse(probe, "the kernel stack", needs->stack, diag);
	if (is_needed(needs->ustack) && !saved->has_ustack && !saved->is_builtin)
		return refuse(probe, "the user stack", needs->ustack, diag);
	for (enum fact fact = FIRST_HOST_FACT; fact < FACT_COUNT; fact++)
		if (is_needed(needs->facts[fact]) &&
		    !(FACT_BIT(fact) & (saved->facts | DERIVED_FACTS | FACT_BIT(FACT_TASK_FNAME))))
			return refuse(probe, "this value", needs->facts[fact], diag);
	if (needs->ancestor && needs->ancestor != setup->target && setup_is_of_incident(setup))
		return refuse(probe, "the descendants of this process",
			      needs->facts[FACT_PROGENYOF], diag);
	if (is_needed(needs->unknown_address) && !saved->is_builtin)
		return refuse(probe, "this memory", needs->unknown_address, diag);
	vec_each(read, &needs->reads)
		if (!has_read(setup, saved, probe, *read))
			return refuse(probe, "this memory", (*read)->loc, diag);
	return 0;
}

int saved_provider_check(struct saved_provider *provider, struct plan *plan,
			 const struct enabled_probe *probe, struct diag *diag)
{
	static const struct saved_probe tracer = { .is_builtin = true, .facts = BASIC_FACTS };
	const struct saved_probe *saved = saved_provider_find(provider, probe->probe) ?: &tracer;

	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);
		const struct saved_probe *source;

		/* The kernel's records have every process's name. */
		if (is_needed(needs->facts[FACT_TASK_FNAME]) &&
		    !(saved->facts & FACT_BIT(FACT_TASK_FNAME)) &&
		    tasks_follow(provider->backend->context.tasks, plan, TASK_BASICS, diag) < 0)
			return -1;
		/* Its own script had all that it read, however a later analysis may put that. */
		for (size_t at = 0; (source = saved_calls_next(provider->calls, saved, &at));)
			if ((!provider->is_same_script || source != saved) &&
			    check_clause(provider->setup, source, probe, enabling->clause, needs,
					 diag) < 0)
				return -1;
	}
	return 0;
}
