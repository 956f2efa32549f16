#include "backend-tracefs/providers/fbt/fbt.h"

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/names/copies.h"
#include "backend-tracefs/providers/parameters.h"
#include "dcore/base/text.h"

/* With more probes than this, setting up a tracer is quicker than a kprobe for each. */
enum {
	FEW_PROBES = 16
};

#define MADE_BY_COMPILER                                                                     \
	"the compiler made this function out of another, and may have moved or removed its " \
	"arguments and result"

struct fbt_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	struct strbuf listing; /* the functions' names point into it */
	VEC(struct fbt_function *) functions;
};

static struct fbt_provider *fbt_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct fbt_provider, base.provider);
}

static void link_namesakes(struct fbt_function *first, struct fbt_function *added)
{
	first->has_namesakes = added->has_namesakes = true;
	if (strcmp(first->module, added->module) != 0)
		return;
	added->is_twin = true;
	added->twin = first->twin;
	first->twin = added;
}

/* "name" or "name [module]" */
static void add_function(struct fbt_provider *fbt, struct table *by_name, char *text, uint32_t line)
{
	const char *name = strsep(&text, " ");

	if (!*name || text_starts_with(name, "__ftrace_invalid_address_"))
		return;

	struct fbt_function *function = arena_new(&fbt->arena, struct fbt_function);
	struct fbt_function **first = table_insert(by_name, name, strlen(name), NULL);

	function->name = name;
	function->module = text && *text++ == '[' ? strsep(&text, "]") : "vmlinux";
	function->line = line;
	if (*first)
		link_namesakes(*first, function);
	if (!function->is_twin)
		vec_push(&fbt->functions, *first = function);
}

static int list_functions(struct fbt_provider *fbt, struct diag *diag)
{
	struct table by_name = TABLE_OF(struct fbt_function *);
	struct system *system = fbt->context->system;
	uint32_t line = 0;

	if (system->ops->list_functions(system, &fbt->listing, diag) < 0)
		return -1;
	for (char *rest = fbt->listing.bytes; rest;)
		add_function(fbt, &by_name, strsep(&rest, "\n"), ++line);
	table_free(&by_name);
	return 0;
}

static const char *provider_name(bool is_raw)
{
	return is_raw ? "rawfbt" : "fbt";
}

static const struct probe *probe_for(struct fbt_provider *fbt, struct fbt_function *function,
				     enum fbt_edge edge, bool is_raw)
{
	if (!function->probes[is_raw])
		function->probes[is_raw] = arena_array(&fbt->arena, struct fbt_probe, FBT_EDGES);

	struct fbt_probe *probe = &function->probes[is_raw][edge];
	uint32_t first_id = is_raw ? FIRST_RAW_FBT_ID : FIRST_FBT_ID;

	if (!probe->function)
		*probe = (struct fbt_probe){ { first_id + FBT_EDGES * function->line + edge,
					       &fbt->base.provider, provider_name(is_raw),
					       function->module, function->name,
					       fbt_edge_name(edge) },
					     edge,
					     is_raw,
					     .function = function };
	return &probe->probe;
}

bool fbt_matches_module(const char *pattern, const char *module)
{
	/* Solaris has the core kernel in these two. */
	return probe_part_matches(pattern, module) ||
	       (!strcmp(module, "vmlinux") &&
		(!strcmp(pattern, "genunix") || !strcmp(pattern, "unix")));
}

static bool names_nothing(const struct probe_description *description)
{
	const char *parts[] = { description->provider, description->module, description->function,
				description->name };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i][strspn(parts[i], "*")])
			return false;
	return true;
}

/* Some probes exclude others, and thousands would need a kprobe each. */
static int refuse_everything(const struct probe_description *description, struct diag *diag)
{
	diag_error(diag, description->loc, NULL,
		   "this description names no provider, function or probe, so it matches every "
		   "probe that there is, and they cannot all be on at once");
	diag_note(diag, NO_LOC,
		  "name some, as in 'syscall:::entry' or 'fbt::vfs_*:'; 'dtracefs -l' lists them "
		  "all");
	return -1;
}

static int match_as(struct fbt_provider *fbt, bool is_raw,
		    const struct probe_description *description, probe_list *matches,
		    struct diag *diag)
{
	bool wanted[] = { probe_part_matches(description->name, fbt_edge_name(FBT_ENTRY)),
			  probe_part_matches(description->name, fbt_edge_name(FBT_RETURN)) };

	if ((!wanted[FBT_ENTRY] && !wanted[FBT_RETURN]) ||
	    !provider_is_asked(fbt->context, provider_name(is_raw), description, diag))
		return diag_failed(diag) ? -1 : 0;
	if (names_nothing(description) && !fbt->context->only_lists)
		return refuse_everything(description, diag);

	const char *reason = system_lacks(fbt->context->system, FEATURE_FUNCTION_LIST);

	if (reason && !strcmp(description->provider, provider_name(is_raw)))
		return diag_error(diag, description->loc, "D_PDESC_ZERO", "%s", reason);
	if (!reason && !fbt->listing.length && list_functions(fbt, diag) < 0)
		return -1;
	vec_each(each, &fbt->functions) {
		if (!probe_part_matches(description->function, (*each)->name) ||
		    !fbt_matches_module(description->module, (*each)->module))
			continue;
		(*each)->is_named |= !is_raw && !strcmp(description->function, (*each)->name);
		for (enum fbt_edge edge = FBT_ENTRY; edge < FBT_EDGES; edge++)
			if (wanted[edge])
				vec_push(matches, probe_for(fbt, *each, edge, is_raw));
	}
	return 0;
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct fbt_provider *fbt = fbt_of(provider);

	if (match_as(fbt, false, description, matches, diag) < 0)
		return -1;
	return wants_raw_probes(fbt->context, description)
		       ? match_as(fbt, true, description, matches, diag)
		       : 0;
}

static struct signature describe(struct fbt_provider *fbt, const struct fbt_probe *probe)
{
	struct kernel_types *types = system_types(fbt->context->system);
	const struct fbt_function *function = probe->function;
	const struct type *type = kernel_types_function(types, function->module, function->name);

	if (is_compiler_copy(function->name))
		return (struct signature){ .untyped_reason = MADE_BY_COMPILER };
	if (kernel_types_absence(types))
		return (struct signature){ .untyped_reason = kernel_types_absence(types) };
	if (function->twin)
		return (struct signature){ .untyped_reason = "several functions have this name" };
	if (!type)
		return (struct signature){
			.untyped_reason =
				kernel_types_shortfall(types)
					?: "the kernel does not record this function's type"
		};

	struct probe_argument *arguments =
		arena_array(&fbt->arena, struct probe_argument, MOST_ARGUMENTS);

	if (probe->edge == FBT_ENTRY)
		return (struct signature){ arguments,
					   .count = describe_parameters(fbt->context->system, type,
									arguments) };
	arguments[0] = (struct probe_argument){ .slot = 0, .type_name = "int" };
	arguments[1] = (struct probe_argument){ "ret", 1, .type = type->target,
						.is_pair = takes_pair(fbt->context->system,
								      type->target) };
	return (struct signature){ arguments, .count = type_is_scalar(type->target) ? 2 : 1 };
}

static const struct signature *signature(struct provider *provider, const struct probe *probe,
					 UNUSED struct diag *diag)
{
	static const struct signature none;
	struct fbt_probe *own = CONTAINER_OF(probe, struct fbt_probe, probe);

	if (own->is_raw)
		return &none;
	if (!own->signature.arguments && !own->signature.untyped_reason)
		own->signature = describe(fbt_of(provider), own);
	return &own->signature;
}

static const struct fetch *const unknown_offset = CONSTANT(UNKNOWN_RETURN_OFFSET);

static void add_binding(struct fbt_provider *fbt, const struct fbt_probe *probe, const char *place,
			binding_list *bindings)
{

	struct binding binding = { .site = { SITE_FUNCTION, .name = place },
				   .call = place,
				   .is_whole = true };

	if (probe->edge == FBT_ENTRY) {
		memcpy(binding.sources, argument_words, sizeof(argument_words));
	} else {
		const struct arch *arch = system_arch(fbt->context->system);

		binding.site.kind = SITE_RETURN;
		binding.sources[0] = unknown_offset;
		binding.sources[1] = fetch_keep(
			&fbt->arena,
			arch && arch->result_register ? REGISTER(arch->result_register) : RESULT);
		if (arch && arch->upper_result_register)
			binding.sources[2] =
				fetch_keep(&fbt->arena, REGISTER(arch->upper_result_register));
	}
	if (!probe->is_raw && is_compiler_copy(probe->function->name))
		for (size_t slot = probe->edge == FBT_RETURN; slot < MOST_ARGUMENTS; slot++)
			binding.sources[slot] = NULL;
	vec_push(bindings, binding);
}

/* Another function of the name may be one that cannot be traced, and so is not listed. */
static bool has_namesakes(struct system *system, const struct fbt_function *function)
{
	return function->has_namesakes || system_confuses_name(system, function->name);
}

/* A kprobe cannot tell apart functions that have one name, so those are placed by their distance.
 */
static void bind_namesakes(struct fbt_provider *fbt, const struct fbt_probe *probe,
			   binding_list *bindings)
{
	struct kernel_symbols *symbols = system_symbols(fbt->context->system);
	const struct kernel_symbol *start = kernel_symbols_find(symbols, "vmlinux", "_stext");
	const struct kernel_symbol *end = kernel_symbols_find(symbols, "vmlinux", "_etext");
	const struct kernel_symbol *symbol;

	for (size_t i = 0; start && end && (symbol = kernel_symbols_get(symbols, i)); i++) {
		if (symbol->address > start->address && symbol->address < end->address &&
		    !strcmp(symbol->name, probe->function->name))
			add_binding(fbt, probe,
				    arena_printf(
					    &fbt->arena, "_stext+%llu",
					    (unsigned long long)(symbol->address - start->address)),
				    bindings);
	}
}

static void bind(struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	struct fbt_provider *fbt = fbt_of(&provider->provider);
	const struct fbt_probe *own = fbt_probe_of(probe);
	const struct fbt_function *function = own->function;
	size_t before = bindings->count;

	if (strcmp(function->module, "vmlinux") != 0) {
		add_binding(fbt, own,
			    arena_printf(&fbt->arena, "%s:%s", function->module, function->name),
			    bindings);
		return;
	}
	if (has_namesakes(fbt->context->system, function))
		bind_namesakes(fbt, own, bindings);
	if (bindings->count == before)
		add_binding(fbt, own, function->name, bindings);
}

static uint64_t value_slots(const struct enabled_probe *probe)
{
	return fbt_probe_of(probe->probe)->edge == FBT_ENTRY ? (1 << MOST_ARGUMENTS) - 1 : 1 << 1;
}

bool fbt_reads_values(const struct plan *plan, const struct enabled_probe *probe)
{
	return probe_slots(plan, probe) & value_slots(probe);
}

struct fbt_need {
	const struct enabled_probe *probe;
	size_t probe_count;
	bool exceeds_kprobes; /* too many probes would need one */
};

static const char *tracer_obstacle(struct plan *plan, const void *opaque)
{
	const struct fbt_need *need = opaque;
	bool is_entry = fbt_probe_of(need->probe->probe)->edge == FBT_ENTRY;

	if (need->probe_count <= FEW_PROBES && system_has(plan->system, FEATURE_KPROBE))
		return "a few kprobes are quicker to set up";
	if (probe_reads_memory(plan, need->probe) || probe_reads_context(plan, need->probe))
		return "it gives no memory or stacks";
	if (!fbt_reads_values(plan, need->probe))
		return system_lacks(plan->system,
				    is_entry ? FEATURE_FUNCTION_TRACER : FEATURE_GRAPH_TRACER);
	if (!need->exceeds_kprobes)
		return "arguments and results need an fprobe too, which may slow other functions";
	return system_lacks(plan->system, FEATURE_GRAPH_TRACER)
		       ?: system_lacks(plan->system, FEATURE_FPROBE);
}

static const char *kprobe_obstacle(struct plan *plan, UNUSED const void *need)
{
	return system_lacks(plan->system, FEATURE_KPROBE);
}

enum {
	BY_TRACER,
	BY_KPROBE
};

static const struct route routes[] = {
	[BY_TRACER] = { "the function or graph tracer", tracer_obstacle },
	[BY_KPROBE] = { "a kprobe each", kprobe_obstacle },
};

static int refuse_copy(const struct enabled_probe *probe, struct diag *diag)
{
	diag_error(diag, probe_loc(probe), NULL,
		   "cannot read the arguments of %s: " MADE_BY_COMPILER, probe->probe->function);
	diag_note(diag, NO_LOC,
		  "probe a function that it calls, or its caller; rawfbt gives the registers as "
		  "they are");
	return -1;
}

/* A pattern leaves out both probes of a copy whose values it reads, so that the rest still pair. */
static int leave_out_copies(struct fbt_provider *fbt, struct plan *plan, enabled_probe_list *probes,
			    struct diag *diag)
{
	const struct enabled_probe *first = NULL;
	size_t copy_count = 0, kept = 0;

	vec_each(probe, probes) {
		const struct fbt_probe *own = fbt_probe_of((*probe)->probe);

		if (own->is_raw || !is_compiler_copy(own->function->name) ||
		    !probe_takes_slots(plan, *probe, value_slots(*probe)))
			continue;
		if (own->function->is_named)
			return refuse_copy(*probe, diag);
		first = first ?: *probe;
		copy_count += !own->function->is_left_out;
		own->function->is_left_out = true;
	}
	vec_each(probe, probes) {
		const struct fbt_probe *own = fbt_probe_of((*probe)->probe);

		if (own->is_raw || !own->function->is_left_out)
			probes->items[kept++] = *probe;
	}
	probes->count = kept;
	if (first && !kept)
		return refuse_copy(first, diag);
	if (first)
		provider_warn(fbt->context,
			      "left out %zu of fbt's functions, such as %s: " MADE_BY_COMPILER
			      "; rawfbt has them",
			      copy_count, first->probe->function);
	return 0;
}

static int check_name(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	const struct fbt_function *function = fbt_probe_of(probe->probe)->function;
	const char *obstacle = NULL;

	if (strcmp(function->module, "vmlinux") != 0)
		obstacle = function->twin ? "in a module a kprobe finds only the first" : NULL;
	else if (has_namesakes(plan->system, function) && !fbt_addresses_are_shown(plan->system))
		obstacle = "to tell them apart needs the addresses in /proc/kallsyms: run as root, "
			   "with the sysctl kernel.kptr_restrict below 2";
	return obstacle ? diag_error(diag, probe_loc(probe), NULL,
				     "several functions are named %s, and %s", function->name,
				     obstacle)
			: 0;
}

static size_t count_in_vm(const enabled_probe_list *probes)
{
	size_t count = 0;

	vec_each(probe, probes)
		count += runs_in_vm(*probe);
	return count;
}

static bool exceeds_kprobes(const struct plan *plan, const enabled_probe_list *probes)
{
	return count_in_vm(probes) > (uint64_t)plan->program->options->maxkprobes;
}

static int refuse_kprobes(struct plan *plan, const enabled_probe_list *probes, struct diag *diag)
{
	size_t count = count_in_vm(probes);
	/* A few others may be among them, for reasons of their own. */
	const struct enabled_probe *typical = probes->items[probes->count / 2];

	diag_error(diag, probe_loc(typical), NULL,
		   "%zu of these probes need a kprobe each, which is slow to start and stop; the "
		   "limit is %lld",
		   count, (long long)plan->program->options->maxkprobes);
	diag_note(diag, NO_LOC, "the function or graph tracer takes any number, but %s",
		  tracer_obstacle(plan, &(struct fbt_need){ typical, SIZE_MAX, true })
			  ?: "is not used for so few");
	diag_note(diag, NO_LOC, "name fewer functions, or raise the limit with -x maxkprobes=%zu",
		  count);
	return -1;
}

/* Some of these run in the kernel, and have been planned. */
static int plan_kprobes(struct plan *plan, const enabled_probe_list *probes, struct diag *diag)
{
	vec_each(probe, probes)
		if (check_name(plan, *probe, diag) < 0 || plan_bound_probe(plan, *probe, diag) < 0)
			return -1;
	return 0;
}

/* Moves those that a tracer is to serve. With no route, the kprobe's tap says why. */
static void choose_routes(struct plan *plan, struct fbt_need need, enabled_probe_list *probed,
			  enabled_probe_list *traced)
{
	static const struct route_list choices = { "fbt probes", routes, COUNT_OF(routes) };
	size_t kept = 0;

	vec_each(probe, probed) {
		need.probe = *probe;
		if (runs_in_vm(*probe) && route_choose(plan, &choices, &need) == BY_TRACER)
			vec_push(traced, *probe);
		else
			probed->items[kept++] = *probe;
	}
	probed->count = kept;
}

static int plan_probes(struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	enabled_probe_list traced = { 0 }, probed = { 0 };
	struct fbt_need need = { .probe_count = count };

	for (size_t i = 0; i < count; i++)
		vec_push(&probed, probes[i]);

	int result = leave_out_copies(fbt_of(&provider->provider), plan, &probed, diag);

	choose_routes(plan, need, &probed, &traced);
	need.exceeds_kprobes = exceeds_kprobes(plan, &probed);
	if (need.exceeds_kprobes)
		choose_routes(plan, need, &probed, &traced);
	if (!result && exceeds_kprobes(plan, &probed))
		result = refuse_kprobes(plan, &probed, diag);
	if (!result)
		result = plan_kprobes(plan, &probed, diag);
	if (!result && traced.count)
		result = function_tracer_plan(plan, &traced, diag);
	vec_free(&traced);
	vec_free(&probed);
	return result;
}

static void free_provider(struct kernel_provider *provider)
{
	struct fbt_provider *fbt = fbt_of(&provider->provider);

	vec_free(&fbt->functions);
	strbuf_free(&fbt->listing);
	arena_free(&fbt->arena);
	free(fbt);
}

struct kernel_provider *fbt_provider_create(struct provider_context *context)
{

	struct fbt_provider *fbt = xcalloc(1, sizeof(*fbt));

	fbt->base = (struct kernel_provider){
		{ .match = match, .signature = signature }, plan_probes, bind, .free = free_provider
	};
	fbt->context = context;
	return &fbt->base;
}
