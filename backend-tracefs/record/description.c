#include "backend-tracefs/record/description.h"

#include <fcntl.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/syscall/syscall.h"
#include "backend-tracefs/record/type_graph.h"
#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

enum {
	/* Up to so many probes have their types saved though no clause uses args. It is slow. */
	MOST_SPARE_SIGNATURES = 256,
	LARGEST_ZONE_FILE = 1 << 20
};

/* What only a probe that asked for it has. The other facts come from tables, which serve all. */
#define PROBE_FACTS                                                                         \
	(FACT_BIT(FACT_CURTHREAD) | FACT_BIT(FACT_ADDRESS_SPACE) | FACT_BIT(FACT_UCALLER) | \
	 FACT_BIT(FACT_USTACKDEPTH) | FACT_BIT(FACT_PROGRAM_VARIABLE))

static void preview(struct provider *provider, const struct probe_description *parts)
{
	struct description *description = CONTAINER_OF(provider, struct description, provider);

	backend_preview(description->backend, parts);
}

static int match(struct provider *provider, const struct probe_description *parts,
		 probe_list *matches, struct diag *diag)
{
	struct description *description = CONTAINER_OF(provider, struct description, provider);
	struct arena *arena = &description->setup.arena;
	probe_list found = { 0 };
	int result = backend_match(description->backend, parts, &found, diag);

	vec_each(probe, &found)
		vec_push(matches, *probe);
	vec_push(&description->matches, found);
	vec_push(&description->setup.descriptions,
		 (struct saved_description){ .parts = { arena_strdup(arena, parts->provider),
							arena_strdup(arena, parts->module),
							arena_strdup(arena, parts->function),
							arena_strdup(arena, parts->name) } });
	return result;
}

static struct kernel_names *real_names(struct kernel_names *names)
{
	return &CONTAINER_OF(names, struct description, names)->backend->system->names;
}

static void note_name(struct kernel_names *names, struct saved_name name)
{
	struct setup *setup = &CONTAINER_OF(names, struct description, names)->setup;

	if (setup_find_name(setup, name.kind, name.module, name.name))
		return;
	name.module = arena_strdup(&setup->arena, name.module ?: "");
	name.name = arena_strdup(&setup->arena, name.name);
	vec_push(&setup->names, name);
}

static const struct type *find_type(struct kernel_names *names, const char *module,
				    enum type_namespace space, const char *name)
{
	struct kernel_names *real = real_names(names);
	const struct type *type = real->find_type(real, module, space, name);

	if (type)
		note_name(names,
			  (struct saved_name){ setup_type_kind(space), module, name, 0, type });
	return type;
}

static bool find_enumerator(struct kernel_names *names, const char *name, int64_t *value)
{
	struct kernel_names *real = real_names(names);

	if (!real->find_enumerator(real, name, value))
		return false;
	note_name(names, (struct saved_name){ NAME_ENUMERATOR, NULL, name, *value, NULL });
	return true;
}

static int find_symbol(struct kernel_names *names, const char *module, const char *name,
		       struct loc loc, uint64_t *address, const struct type **type,
		       struct diag *diag)
{
	struct kernel_names *real = real_names(names);

	if (real->find_symbol(real, module, name, loc, address, type, diag) < 0)
		return -1;
	note_name(names, (struct saved_name){ NAME_SYMBOL, module, name, *address, *type });
	return 0;
}

static const char *missing_types_reason(struct kernel_names *names)
{
	return real_names(names)->missing_types_reason(real_names(names));
}

static bool find_in_program(struct program_finder *finder, const struct program_query *query,
			    struct program_answer *answer)
{
	struct description *description = CONTAINER_OF(finder, struct description, finder);
	struct program_finder *real = real_names(&description->names)->programs;
	struct saved_name name = setup_name_query(&description->setup, query);

	if (!real->find(real, query, answer))
		return false;
	name.value = answer->value;
	name.type = answer->type;
	note_name(&description->names, name);
	return true;
}

void description_init(struct description *description, struct backend *backend)
{
	*description = (struct description){
		.backend = backend,
		.provider = { .preview = preview, .match = match },
		.names = { find_type, find_enumerator, find_symbol, missing_types_reason,
			   &description->finder },
		.finder = { find_in_program },
		.providers = { backend->builtin, &description->provider },
	};
}

void description_free(struct description *description)
{
	vec_each(matches, &description->matches)
		vec_free(matches);
	vec_free(&description->matches);
	setup_free(&description->setup);
}

void description_watch(struct description *description, struct compile_request *request)
{
	struct setup *setup = &description->setup;

	setup->script = setup_spell_script(setup, request);
	setup->target = request->target;
	setup->ids = process_ids_now();
	request->ids = &setup->ids;
	request->providers = description->providers;
	request->provider_count = COUNT_OF(description->providers);
	request->kernel_names = &description->names;
}

/* A zone's file ends with its present rule, which needs no file to be understood. */
static const char *find_time_zone(struct arena *arena)
{
	const char *name = getenv("TZ");
	const char *file = name ? name + (*name == ':') : "/etc/localtime";
	autofree char *path = xasprintf("%s%s", *file == '/' ? "" : "/usr/share/zoneinfo/", file);
	STRBUF(zone);

	if (strbuf_read_file(&zone, AT_FDCWD, path, LARGEST_ZONE_FILE) == 0 &&
	    text_starts_with(strbuf_text(&zone), "TZif") && zone.bytes[zone.length - 1] == '\n') {
		const char *end = zone.bytes + zone.length - 1;
		const char *rule = memrchr(zone.bytes, '\n', end - zone.bytes);

		if (rule && ++rule < end)
			return arena_strndup(arena, rule, end - rule);
	}
	return name ? name : "UTC0";
}

static uint64_t facts_of(const struct plan *plan, const struct enabled_probe *probe)
{
	uint64_t facts = 0;

	vec_each(enabling, &probe->enablings)
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if (is_needed(plan_needs(plan, enabling->clause)->facts[fact]))
				facts |= FACT_BIT(fact);
	return facts;
}

static bool uses_args(const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		if (enabling->clause->uses_args)
			return true;
	return false;
}

static const struct signature *signature_of(const struct probe *probe)
{
	static const struct signature none;
	struct provider *owner = probe->owner;
	DIAG(ignored);

	return (owner->signature ? owner->signature(owner, probe, &ignored) : NULL) ?: &none;
}

static void list_questions(struct saved_probe *saved, const struct plan *plan,
			   const struct enabled_probe *probe)
{
	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		unsigned slots = 0;

		vec_each(enabling, &probe->enablings)
			slots |= plan_needs(plan, enabling->clause)->fact_slots[fact];
		for (; slots && fact != FACT_SINCE_ENTRY; slots &= slots - 1)
			vec_push(&saved->questions,
				 (struct slot_question){ fact, __builtin_ctz(slots) });
	}
}

static struct saved_probe describe_probe(struct setup *setup, const struct plan *plan,
					 const struct enabled_probe *probe)
{
	const struct slot_account *account = &plan->slot_accounts[probe->index];

	struct saved_probe saved = {
		.probe = *probe->probe,
		.is_builtin = probe_is_builtin(probe->probe),
		.comes_through_perf = plan->probe_buffers[probe->index] == PERF_BUFFERS,
		.slots = probe_slots(plan, probe) | (account->is_planned ? ~account->withheld : 0),
		.pointer_slots = account->is_planned ? account->fetched : UINT64_MAX,
		.facts = facts_of(plan, probe) | BASIC_FACTS,
	};
	bool may_be_spare = saved.slots && plan->program->probes.count <= MOST_SPARE_SIGNATURES &&
			    !probe->probe->owner->has_slow_signatures;

	if (uses_args(probe) || may_be_spare)
		saved.signature = signature_of(probe->probe);
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);

		saved.has_stack |= is_needed(needs->stack);
		saved.has_ustack |= is_needed(needs->ustack);
		vec_each(read, &needs->reads)
			vec_push(&saved.reads, setup_spell_read(setup, probe, *read));
	}
	list_questions(&saved, plan, probe);
	return saved;
}

static void describe_probes(struct setup *setup, const struct plan *plan)
{
	const struct enabled_probe *error = program_find_probe(plan->program, PROBE_ERROR);
	uint64_t followed = 0;

	vec_each(probe, &plan->program->probes) {
		struct saved_probe saved = describe_probe(setup, plan, *probe);

		followed |= saved.is_builtin ? 0 : saved.facts & ~PROBE_FACTS;
		vec_push(&setup->probes, saved);
	}
	/* ERROR runs in the context of whatever probe went wrong. */
	vec_each(saved, &setup->probes)
		saved->facts |= (saved->is_builtin ? 0 : followed) |
				(error ? facts_of(plan, error) & ~PROBE_FACTS : 0);
}

static bool any_clause_uses_args(const struct program *program)
{
	vec_each(clause, &program->clauses)
		if ((*clause)->uses_args)
			return true;
	return false;
}

/* A description by id is matched against every probe. */
static bool names_nothing(const struct probe_description *parts)
{
	return !*parts->provider && !*parts->module && !*parts->function && !*parts->name;
}

/* Its fields can decide that a description means the tracepoint's own arguments. */
static bool is_event(const struct probe *probe)
{
	return !strcmp(probe->provider, "sdt");
}

/* A clause that was compiled and then left out must compile again. */
static void describe_matches(struct description *description, const struct program *program)
{
	struct setup *setup = &description->setup;
	struct table indexes = TABLE_OF(size_t);
	bool needs_types = any_clause_uses_args(program);

	vec_each(probe, &program->probes)
		*(size_t *)table_insert(&indexes, &(*probe)->probe, sizeof((*probe)->probe), NULL) =
			(*probe)->index;
	for (size_t i = 0; i < description->matches.count; i++) {
		struct saved_description *saved = &setup->descriptions.items[i];

		vec_each(probe, &description->matches.items[i]) {
			size_t *index = table_find(&indexes, probe, sizeof(*probe));

			if (!index && !names_nothing(&saved->parts)) {
				index = table_insert(&indexes, probe, sizeof(*probe), NULL);
				*index = setup->probes.count;
				vec_push(&setup->probes,
					 (struct saved_probe){
						 **probe, .was_off = true,
						 .signature = needs_types || is_event(*probe)
								      ? signature_of(*probe)
								      : NULL });
			}
			if (index)
				vec_push(&saved->probes, *index);
		}
	}
	table_free(&indexes);
}

static void describe_filters(struct setup *setup, const struct tap *tap)
{
	bool is_filtered = true, is_narrowed = false;

	vec_each(listener, &tap->listeners) {
		const struct prefilter *wanted = &listener->prefilter;
		bool narrows = wanted->filter || wanted->named_filter || wanted->is_target_only;

		is_filtered &= narrows || listener->filter;
		is_narrowed |= narrows;
	}
	setup->is_narrowed |= is_filtered && is_narrowed;
	if (is_filtered && tap->event)
		vec_push(&setup->filtered, arena_printf(&setup->arena, "%s:%s", tap->event->system,
							tap->event->name));
}

/* print() looks into a value only when it runs. */
static void load_types(const struct ir *node, struct table *seen)
{
	if (!node)
		return;
	type_load_whole(node->type, seen);
	for (size_t i = 0; i < node->operand_count; i++)
		load_types(node->operands[i], seen);
}

void description_complete(struct description *description, const struct plan *plan)
{
	struct setup *setup = &description->setup;
	struct backend *backend = description->backend;
	struct table seen = TABLE_OF(char);

	setup->warnings = arena_strdup(&setup->arena, strbuf_text(&backend->context.warnings));
	setup->time_zone = find_time_zone(&setup->arena);
	setup->wall_clock_offset = backend->wall_clock_offset;
	setup->cpu_count = plan->system->kernel.cpu_count;
	setup->call_view = syscall_classic_view(backend->context.syscalls) ? SYSCALL_VIEW_CLASSIC
									   : SYSCALL_VIEW_LINUX;
	setup->is_narrowed = plan->program->options->cpu >= 0;
	describe_probes(setup, plan);
	describe_matches(description, plan->program);
	vec_each(tap, &plan->taps)
		describe_filters(setup, *tap);
	vec_each(clause, &plan->program->clauses) {
		load_types((*clause)->predicate, &seen);
		load_types((*clause)->body, &seen);
	}
	table_free(&seen);
}
