/*
 * rawtp.c - rawtp:SYSTEM::EVENT is a tracepoint, with the arguments that the kernel passes to it.
 *
 * No event has those. They are read by a kprobe on the function that hands them to the tracepoint's
 * callbacks: see capture/iterator.h.
 */
#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/capture/iterator.h"
#include "backend-tracefs/providers/parameters.h"
#include "backend-tracefs/providers/providers.h"

struct rawtp_probe {
	struct probe probe;
	const struct kernel_symbol *iterator;
	struct signature signature;
};

struct rawtp_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	struct table probes; /* by event id */
};

static struct rawtp_provider *rawtp_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct rawtp_provider, base.provider);
}

static const struct kernel_symbol *find_symbol(struct system *system, const char *prefix,
					       const char *event)
{
	autofree char *name = xasprintf("%s%s", prefix, event);

	return kernel_symbols_find(system_symbols(system), NULL, name);
}

/* Why no tracepoint's arguments can be read, or NULL. */
static const char *find_obstacle(struct system *system)
{
	const char *lack = system_lacks(system, FEATURE_KPROBE);

	if (lack)
		return lack;
	if (!find_symbol(system, "__traceiter_", "sched_switch"))
		return "the kernel has no function through which they pass (Linux 5.10)";
	if (!find_symbol(system, "__SCT__tp_func_", "sched_switch"))
		return "without static calls, the compiler may have inlined the function through "
		       "which they pass";
	return NULL;
}

/* NULL for an event that is no tracepoint of its own, such as a system call's. */
static const struct probe *probe_for(struct rawtp_provider *rawtp, const struct event_name *name)
{
	struct system *system = rawtp->context->system;
	const struct kernel_symbol *iterator = find_symbol(system, "__traceiter_", name->name);
	const struct event_format *event =
		iterator ? system_event(system, name->system, name->name) : NULL;

	if (!event)
		return NULL;

	bool is_new;
	struct rawtp_probe *probe =
		table_insert(&rawtp->probes, &event->id, sizeof(event->id), &is_new);

	if (is_new)
		*probe = (struct rawtp_probe){ { FIRST_RAWTP_ID + event->id, &rawtp->base.provider,
						 "rawtp", event->system, "", event->name },
					       .iterator = iterator };
	return &probe->probe;
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct rawtp_provider *rawtp = rawtp_of(provider);
	struct system *system = rawtp->context->system;

	if (!probe_part_matches(description->function, "") ||
	    !wants_raw_probes(rawtp->context, description) ||
	    !provider_is_asked(rawtp->context, "rawtp", description, diag))
		return diag_failed(diag) ? -1 : 0;

	const char *obstacle = find_obstacle(system);

	if (obstacle && !strcmp(description->provider, "rawtp"))
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "cannot read a tracepoint's own arguments: %s; sdt has the "
				  "fields of its event",
				  obstacle);
	if (obstacle)
		return 0;

	event_name_list events = { 0 };
	int result = system->kernel.events->list(system->kernel.events,
						 *description->module ? description->module : "*",
						 &events, diag);

	vec_each(name, &events) {
		const struct probe *probe = probe_part_matches(description->name, name->name)
						    ? probe_for(rawtp, name)
						    : NULL;

		if (probe)
			vec_push(matches, probe);
	}
	vec_free(&events);
	return result;
}

/* The iterator's first parameter is its own. */
static struct signature describe(struct rawtp_provider *rawtp, const struct kernel_symbol *iterator)
{
	struct system *system = rawtp->context->system;
	struct kernel_types *types = system_types(system);
	const struct type *type = kernel_types_function(types, iterator->module, iterator->name);
	struct probe_argument *arguments =
		arena_array(&rawtp->arena, struct probe_argument, MOST_ARGUMENTS);
	size_t count = type ? describe_parameters(system, type, arguments) : 0;

	if (!count)
		return (struct signature){
			.untyped_reason = kernel_types_absence(types)
						  ?: kernel_types_shortfall(types)
						  ?: "the kernel does not record this tracepoint's type"
		};
	for (size_t i = 1; i < count; i++)
		arguments[i].slot--;
	return (struct signature){ arguments + 1, .count = count - 1 };
}

static const struct signature *signature(struct provider *provider, const struct probe *probe,
					 UNUSED struct diag *diag)
{
	struct rawtp_probe *own = CONTAINER_OF(probe, struct rawtp_probe, probe);

	if (!own->signature.arguments && !own->signature.untyped_reason)
		own->signature = describe(rawtp_of(provider), own->iterator);
	return &own->signature;
}

static void bind(UNUSED struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	const struct rawtp_probe *own = CONTAINER_OF(probe, struct rawtp_probe, probe);
	/* As for sdt, a switch away from the tracer is also a switch to someone else. */
	struct binding binding = { .site = { SITE_FUNCTION, .name = own->iterator->name },
				   .sees_tracer = !strcmp(probe->module, "sched"),
				   .is_whole = true };

	memcpy(binding.sources, argument_words + 1,
	       sizeof(argument_words) - sizeof(*argument_words));
	vec_push(bindings, binding);
}

static int check_count(const struct plan *plan, const struct enabled_probe *first, size_t count,
		       struct diag *diag)
{
	int64_t limit = plan->program->options->maxkprobes;

	if (count <= (uint64_t)limit)
		return 0;
	diag_error(diag, probe_loc(first), NULL,
		   "%zu of these probes need a kprobe each, which is slow to start and stop; the "
		   "limit is %lld",
		   count, (long long)limit);
	diag_note(diag, NO_LOC, "use sdt, which has no limit, or raise it with -x maxkprobes=%zu",
		  count);
	return -1;
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	if (check_count(plan, probes[0], count, diag) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		iterator_force_alone(plan,
				     TRACEPOINT(probes[i]->probe->module, probes[i]->probe->name));
		if (plan_bound_probe(plan, probes[i], diag) < 0)
			return -1;
	}
	return 0;
}

static void free_provider(struct kernel_provider *provider)
{
	struct rawtp_provider *rawtp = rawtp_of(&provider->provider);

	table_free(&rawtp->probes);
	arena_free(&rawtp->arena);
	free(rawtp);
}

struct kernel_provider *rawtp_provider_create(struct provider_context *context)
{
	struct rawtp_provider *rawtp = xcalloc(1, sizeof(*rawtp));

	rawtp->base = (struct kernel_provider){
		{ .match = match, .signature = signature }, plan_probes, bind, .free = free_provider
	};
	rawtp->context = context;
	rawtp->probes = TABLE_OF(struct rawtp_probe);
	return &rawtp->base;
}
