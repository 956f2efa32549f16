/* sdt.c - sdt:SYSTEM::EVENT is any tracepoint, with its fields as the arguments. */
#include <sys/param.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/field_types.h"
#include "backend-tracefs/providers/providers.h"
#include "dcore/base/text.h"

struct sdt_probe {
	struct probe probe;
	const struct event_format *event;
	struct signature signature;
};

struct sdt_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	struct table probes; /* by event id */
};

static struct sdt_provider *sdt_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct sdt_provider, base.provider);
}

static size_t argument_count(const struct event_format *event)
{
	return MIN(event->field_count, PROVIDER_SLOTS);
}

static const struct probe *probe_for(struct sdt_provider *sdt, const struct event_format *event)
{
	bool is_new;
	struct sdt_probe *probe =
		table_insert(&sdt->probes, &event->id, sizeof(event->id), &is_new);

	if (!is_new)
		return &probe->probe;

	size_t count = argument_count(event);
	struct probe_argument *arguments = arena_array(&sdt->arena, struct probe_argument, count);

	for (size_t i = 0; i < count; i++)
		arguments[i] = field_argument(&sdt->arena, &event->fields[i], i,
					      sdt->context->system->kernel.word_size);
	*probe = (struct sdt_probe){
		{ FIRST_SDT_ID + event->id, &sdt->base.provider, "sdt", event->system, "",
		  event->name },
		event,
		{ arguments, .count = count },
	};
	return &probe->probe;
}

/* DTrace spells an underscore in a static probe's name as a hyphen. Both are taken. */
static char *with_underscores(const char *pattern)
{
	char *copy = xstrdup(pattern);

	for (char *at = copy; *at && *at != '['; at++)
		if (*at == '-')
			*at = '_';
	return copy;
}

static bool is_tracer_record(struct system *system, const char *group)
{
	return system_has(system, FEATURE_CONTROL) && !strcmp(group, "ftrace");
}

/*
 * Of the tracers' own records, only hwlat's can be switched on. That keeps a CPU spinning with
 * interrupts off, so no wildcard does it.
 */
static bool is_wanted(struct system *system, const struct event_name *event, const char *pattern)
{
	if (is_tracer_record(system, event->system))
		return !strcmp(event->name, "hwlat") && !strcmp(pattern, "hwlat") &&
		       system_has(system, FEATURE_HWLAT_TRACER);
	return probe_part_matches(pattern, event->name);
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct sdt_provider *sdt = sdt_of(provider);
	struct system *system = sdt->context->system;

	if (!probe_part_matches(description->function, "") ||
	    !provider_is_asked(sdt->context, "sdt", description, diag))
		return diag_failed(diag) ? -1 : 0;

	autofree char *name_pattern = with_underscores(description->name);
	event_name_list events = { 0 };
	size_t before = matches->count;
	int result = system->kernel.events->list(system->kernel.events,
						 *description->module ? description->module : "*",
						 &events, diag);

	vec_each(name, &events) {
		const struct event_format *event =
			is_wanted(system, name, name_pattern)
				? system_event(system, name->system, name->name)
				: NULL;

		if (event)
			vec_push(matches, probe_for(sdt, event));
	}
	vec_free(&events);
	if (matches->count == before && *description->provider && *description->module)
		provider_miss_event(sdt->context, description->module,
				    *name_pattern ? name_pattern : NULL);
	if (is_tracer_record(system, description->module) && !strcmp(name_pattern, "hwlat") &&
	    system_lacks(system, FEATURE_HWLAT_TRACER))
		return diag_error(diag, description->loc, "D_PDESC_ZERO", "%s",
				  system_lacks(system, FEATURE_HWLAT_TRACER));
	return result;
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return &CONTAINER_OF(probe, struct sdt_probe, probe)->signature;
}

static bool moves_thread(const struct event_format *event)
{
	return text_starts_with(event->name, "sched_wak") ||
	       !strcmp(event->name, "sched_migrate_task");
}

static void bind(struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	const struct event_format *event = CONTAINER_OF(probe, struct sdt_probe, probe)->event;
	/* A switch away from the tracer is also a switch to someone else. */
	struct binding binding = { .site = TRACEPOINT(event->system, event->name),
				   .sees_tracer = !strcmp(event->system, "sched"),
				   .is_whole = strcmp(event->system, "ftrace") != 0 };

	for (size_t i = 0; i < argument_count(event); i++) {
		binding.sources[i] = fetch_keep(&sdt_of(&provider->provider)->arena,
						FIELD(event->fields[i].name));
		if (moves_thread(event) && !strcmp(event->fields[i].name, "pid"))
			binding.subject = UINT64_C(1) << i;
	}
	vec_push(bindings, binding);
}

static int start_hwlat(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	struct tap *tap = plan_tap(plan, TRACEPOINT("ftrace", "hwlat"), probe_loc(probe), diag);

	if (!tap)
		return -1;

	struct instance *instance = plan_instance(plan, "hwlat");

	instance->has_records = true;
	tap->tracer_instance = instance;
	plan_write(plan, PHASE_ENABLE, instance, "current_tracer", "hwlat");
	return 0;
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++) {
		if (is_tracer_record(plan->system, probes[i]->probe->module) &&
		    start_hwlat(plan, probes[i], diag) < 0)
			return -1;
		if (plan_bound_probe(plan, probes[i], diag) < 0)
			return -1;
	}
	return 0;
}

static void free_provider(struct kernel_provider *provider)
{
	struct sdt_provider *sdt = sdt_of(&provider->provider);

	table_free(&sdt->probes);
	arena_free(&sdt->arena);
	free(sdt);
}

struct kernel_provider *sdt_provider_create(struct provider_context *context)
{
	struct sdt_provider *sdt = xcalloc(1, sizeof(*sdt));

	sdt->base = (struct kernel_provider){
		{ .match = match, .signature = signature }, plan_probes, bind, .free = free_provider
	};
	sdt->context = context;
	sdt->probes = TABLE_OF(struct sdt_probe);
	return &sdt->base;
}
