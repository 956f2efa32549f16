/* sdt.c - sdt:SYSTEM::EVENT is any tracepoint, with its fields as the arguments. */
#include <sys/param.h>

#include "backend-tracefs/providers/field_types.h"
#include "backend-tracefs/providers/providers.h"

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
		arguments[i] = field_argument(&sdt->arena, &event->fields[i], i);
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
	int result = system->catalog->list(
		system->catalog, *description->module ? description->module : "*", &events, diag);

	vec_each(name, &events) {
		/* These are the tracers' own records, which cannot be switched on. */
		if (!system->recording && !strcmp(name->system, "ftrace"))
			continue;

		const struct event_format *event =
			probe_part_matches(name_pattern, name->name)
				? system_event(system, name->system, name->name)
				: NULL;

		if (event)
			vec_push(matches, probe_for(sdt, event));
	}
	vec_free(&events);
	return result;
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return &CONTAINER_OF(probe, struct sdt_probe, probe)->signature;
}

static void bind(UNUSED struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	const struct event_format *event = CONTAINER_OF(probe, struct sdt_probe, probe)->event;
	/* A switch away from the tracer is also a switch to someone else. */
	struct binding binding = { .site = { SITE_TRACEPOINT, event->system, event->name },
				   .sees_tracer = !strcmp(event->system, "sched"),
				   .is_whole = true };

	for (size_t i = 0; i < argument_count(event); i++)
		binding.sources[i] = event->fields[i].name;
	vec_push(bindings, binding);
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
		{ .match = match, .signature = signature }, plan_bound_probes, bind, free_provider
	};
	sdt->context = context;
	sdt->probes = TABLE_OF(struct sdt_probe);
	return &sdt->base;
}
