#include "backend-tracefs/providers/fbt/fbt.h"

#include <sys/param.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/names/copies.h"
#include "dcore/base/text.h"

/* With more probes than this, setting up a tracer is quicker than a kprobe for each. */
enum {
	FEW_PROBES = 16,
	MOST_ARGUMENTS = 16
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

static const struct probe *probe_for(struct fbt_provider *fbt, struct fbt_function *function,
				     enum fbt_edge edge)
{
	if (!function->probes)
		function->probes = arena_array(&fbt->arena, struct fbt_probe, FBT_EDGES);

	struct fbt_probe *probe = &function->probes[edge];

	if (!probe->function)
		*probe = (struct fbt_probe){ { FIRST_FBT_ID + FBT_EDGES * function->line + edge,
					       &fbt->base.provider, "fbt", function->module,
					       function->name, fbt_edge_name(edge) },
					     edge,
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

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct fbt_provider *fbt = fbt_of(provider);
	bool wanted[] = { probe_part_matches(description->name, fbt_edge_name(FBT_ENTRY)),
			  probe_part_matches(description->name, fbt_edge_name(FBT_RETURN)) };

	if ((!wanted[FBT_ENTRY] && !wanted[FBT_RETURN]) ||
	    !provider_is_asked(fbt->context, "fbt", description, diag))
		return diag_failed(diag) ? -1 : 0;
	if (names_nothing(description) && !fbt->context->only_lists)
		return refuse_everything(description, diag);

	const char *reason = system_lacks(fbt->context->system, FEATURE_FUNCTION_LIST);

	if (reason && !strcmp(description->provider, "fbt"))
		return diag_error(diag, description->loc, "D_PDESC_ZERO", "%s", reason);
	if (!reason && !fbt->listing.length && list_functions(fbt, diag) < 0)
		return -1;
	vec_each(each, &fbt->functions) {
		if (!probe_part_matches(description->function, (*each)->name) ||
		    !fbt_matches_module(description->module, (*each)->module))
			continue;
		for (enum fbt_edge edge = FBT_ENTRY; edge < FBT_EDGES; edge++)
			if (wanted[edge])
				vec_push(matches, probe_for(fbt, *each, edge));
	}
	return 0;
}

/* Whether the caller's first argument is where to put a result that fits no pair of registers. */
static bool takes_result_address(struct system *system, const struct type *function)
{
	const struct arch *arch = system_arch(system);
	unsigned word = system->kernel.word_size;
	unsigned most = word == 4 && type_is_record(function->target) ? word : 2 * word;

	return function->target->size > most && !(arch && arch->result_address_is_apart);
}

/* On 32-bit Arm: two words, the first of them even. */
static bool takes_pair(struct system *system, const struct type *type)
{
	const struct arch *arch = system_arch(system);

	return type_is_scalar(type) && type->size > system->kernel.word_size && arch &&
	       arch->upper_result_register;
}

/* What comes after a struct passed by value is not in the register that its number suggests. */
static size_t describe_parameters(struct system *system, const struct type *function,
				  struct probe_argument *arguments)
{
	size_t count = 0, slot = takes_result_address(system, function);

	for (; count < function->member_count && slot < MOST_ARGUMENTS; count++) {
		const struct member *parameter = &function->members[count];
		const struct type *type = parameter->type;
		bool is_pair = takes_pair(system, type);

		if (!is_pair &&
		    (!type->size || type->size > system->kernel.word_size || !powerof2(type->size)))
			break;
		slot += is_pair && slot % 2;
		if (slot == MOST_ARGUMENTS)
			break;
		arguments[count] = (struct probe_argument){
			parameter->name, slot,
			.type = type_is_scalar(type) ? type : type_integer(type->size, false),
			.is_pair = is_pair
		};
		slot += 1 + is_pair;
	}
	return count;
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
	struct fbt_probe *own = CONTAINER_OF(probe, struct fbt_probe, probe);

	if (!own->signature.arguments && !own->signature.untyped_reason)
		own->signature = describe(fbt_of(provider), own);
	return &own->signature;
}

#define NUMBERED(position) FETCH(FETCH_ARGUMENT, .number = (position))

static const struct fetch *const numbered[MOST_ARGUMENTS] = {
	NUMBERED(1),  NUMBERED(2),  NUMBERED(3),  NUMBERED(4),	NUMBERED(5),  NUMBERED(6),
	NUMBERED(7),  NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11), NUMBERED(12),
	NUMBERED(13), NUMBERED(14), NUMBERED(15), NUMBERED(16)
};
/* Which return instruction it was is not known. */
static const struct fetch *const unknown_offset = CONSTANT(-1);

static void add_binding(struct fbt_provider *fbt, const struct fbt_probe *probe, const char *place,
			binding_list *bindings)
{

	struct binding binding = { .site = { SITE_FUNCTION, .name = place },
				   .call = place,
				   .is_whole = true };

	if (probe->edge == FBT_ENTRY) {
		memcpy(binding.sources, numbered, sizeof(numbered));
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
	if (is_compiler_copy(probe->function->name))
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

struct fbt_need {
	const struct enabled_probe *probe;
	size_t probe_count;
};

static const char *tracer_obstacle(struct plan *plan, const void *opaque)
{
	const struct fbt_need *need = opaque;
	bool is_entry = fbt_probe_of(need->probe->probe)->edge == FBT_ENTRY;

	if (need->probe_count <= FEW_PROBES && system_has(plan->system, FEATURE_KPROBE))
		return "a few kprobes are quicker to set up";
	if (probe_slots(plan, need->probe) || probe_reads_memory(plan, need->probe) ||
	    probe_reads_context(plan, need->probe))
		return "it gives no arguments, memory or stacks";
	return system_lacks(plan->system,
			    is_entry ? FEATURE_FUNCTION_TRACER : FEATURE_GRAPH_TRACER);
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

/* At a return, arg0 is a constant. */
static int check_copy(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	const struct fbt_probe *own = fbt_probe_of(probe->probe);
	uint64_t slots = own->edge == FBT_ENTRY ? (1 << MOST_ARGUMENTS) - 1 : 1 << 1;

	if (!is_compiler_copy(own->function->name) || !probe_takes_slots(plan, probe, slots))
		return 0;
	diag_error(diag, probe_loc(probe), NULL,
		   "cannot read the arguments of %s: " MADE_BY_COMPILER, own->function->name);
	diag_note(diag, NO_LOC,
		  "probe a function that it calls, or its caller; a pattern that ends in [!0-9] "
		  "leaves such copies out");
	return -1;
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

static int check_kprobe_count(struct plan *plan, const enabled_probe_list *probes,
			      struct diag *diag)
{
	int64_t limit = plan->program->options->maxkprobes;
	size_t count = 0;

	vec_each(probe, probes)
		count += runs_in_vm(*probe);
	if (count > (uint64_t)limit) {
		diag_error(diag, probe_loc(probes->items[0]), NULL,
			   "%zu of these probes need a kprobe each, which is slow to start and "
			   "stop; the limit is %lld",
			   count, (long long)limit);
		diag_note(diag, NO_LOC,
			  "name fewer functions, or raise it with -x maxkprobes=%zu; entry probes "
			  "that read "
			  "no arguments, memory or stacks have no limit",
			  count);
		return -1;
	}
	return 0;
}

/* Some of these run in the kernel, and have been planned. */
static int plan_kprobes(struct plan *plan, const enabled_probe_list *probes, struct diag *diag)
{
	vec_each(probe, probes)
		if (check_name(plan, *probe, diag) < 0 || plan_bound_probe(plan, *probe, diag) < 0)
			return -1;
	return 0;
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	enabled_probe_list traced = { 0 }, probed = { 0 };
	static const struct route_list choices = { "fbt probes", routes, COUNT_OF(routes) };
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		struct fbt_need need = { probes[i], count };

		result = check_copy(plan, probes[i], diag);
		/* With no route, the kprobe's tap says why. */
		if (runs_in_vm(probes[i]) && route_choose(plan, &choices, &need) == BY_TRACER)
			vec_push(&traced, probes[i]);
		else
			vec_push(&probed, probes[i]);
	}
	if (!result)
		result = check_kprobe_count(plan, &probed, diag);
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
