/*
 * samples.c - the profile provider over a profiler's capture: a probe for each counter in it.
 *
 * One that sampled a clock at a fixed rate is the profile-N of that rate. Any other goes by its
 * counter's name, since a count of its samples is no measure of time.
 */
#include <inttypes.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/events/samples.h"
#include "backend-tracefs/providers/providers.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"

#define PROFILE_PREFIX "profile-"

struct sample_probe {
	struct probe probe;
	const struct event_format *event;
	const struct event_field *period_field;
	uint64_t period; /* in nanoseconds, or 0 */
};

struct sample_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	bool has_searched;
	VEC(struct sample_probe *) probes;
};

static struct sample_provider *samples_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct sample_provider, base.provider);
}

static void list_counters(struct system *system, event_name_list *events)
{
	DIAG(ignored);

	if (system->kernel.events && system->ops->preview_records)
		system->kernel.events->list(system->kernel.events, SAMPLE_SYSTEM, events, &ignored);
}

bool has_samples(struct system *system)
{
	event_name_list events = { 0 };

	list_counters(system, &events);

	bool has_any = events.count;

	vec_free(&events);
	return has_any;
}

static bool note_period(void *context, const struct record *record)
{
	struct sample_probe *probe = context;
	uint64_t period = event_field_value(probe->period_field, record->data);

	probe->period = !probe->period || probe->period == period ? period : 0;
	return probe->period;
}

static const char *name_probe(struct arena *arena, const struct sample_probe *probe)
{
	uint64_t rate = probe->period ? SECOND / probe->period : 0;

	if (rate && SECOND / rate == probe->period)
		return arena_printf(arena, PROFILE_PREFIX "%" PRIu64, rate);
	if (probe->period)
		return arena_printf(arena, PROFILE_PREFIX "%" PRIu64 "ns", probe->period);

	char *name = arena_strdup(arena, probe->event->name);

	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	return name;
}

static void add_probe(struct sample_provider *samples, const struct event_format *event)
{
	struct system *system = samples->context->system;
	struct sample_probe *probe = arena_new(&samples->arena, struct sample_probe);

	probe->event = event;
	probe->period_field = event_field_find(event, "period");
	if (probe->period_field && probe->period_field->storage == FIELD_SCALAR &&
	    (text_starts_with(event->name, "cpu_clock") ||
	     text_starts_with(event->name, "task_clock")))
		system->ops->preview_records(system, event, note_period, probe);
	probe->probe = (struct probe){ FIRST_PROFILE_ID + samples->probes.count,
				       &samples->base.provider,
				       "profile",
				       "",
				       "",
				       name_probe(&samples->arena, probe) };
	vec_push(&samples->probes, probe);
}

static void find_probes(struct sample_provider *samples)
{
	struct system *system = samples->context->system;
	event_name_list events = { 0 };

	samples->has_searched = true;
	list_counters(system, &events);
	vec_each(name, &events) {
		const struct event_format *event = system_event(system, name->system, name->name);

		if (event && samples->probes.count < FIRST_SYSCALL_ID - FIRST_PROFILE_ID)
			add_probe(samples, event);
	}
	vec_free(&events);
}

static int explain_absence(const struct sample_provider *samples,
			   const struct probe_description *description, struct diag *diag)
{
	STRBUF(names);

	vec_each(probe, &samples->probes)
		strbuf_printf(&names, "%sprofile:::%s", names.length ? ", " : "",
			      (*probe)->probe.name);
	return diag_error(diag, description->loc, "D_PDESC_ZERO",
			  "the recording has no samples of %s; it has %s", description->name,
			  strbuf_text(&names));
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct sample_provider *samples = samples_of(provider);
	const char *name = description->name;
	uint64_t period = text_starts_with(name, PROFILE_PREFIX)
				  ? period_parse(name + strlen(PROFILE_PREFIX))
				  : 0;
	size_t before = matches->count;

	/* sdt takes a bare "cycles", which must not fire twice. */
	if (!probe_part_matches(description->provider, "profile") ||
	    (!*description->provider && *name && !text_starts_with(name, PROFILE_PREFIX)) ||
	    !probe_part_matches(description->module, "") ||
	    !probe_part_matches(description->function, "") || describes_builtin(description))
		return 0;
	if (!samples->has_searched)
		find_probes(samples);
	vec_each(probe, &samples->probes)
		if (period ? period == (*probe)->period
			   : probe_part_matches(name, (*probe)->probe.name))
			vec_push(matches, &(*probe)->probe);
	if (matches->count > before || !period || samples->context->system->options->zdefs)
		return 0;
	return explain_absence(samples, description, diag);
}

static void bind(struct kernel_provider *provider, const struct probe *probe,
		 binding_list *bindings)
{
	struct arena *arena = &samples_of(&provider->provider)->arena;
	const struct event_format *event = CONTAINER_OF(probe, struct sample_probe, probe)->event;

	vec_push(bindings, (struct binding){ .site = TRACEPOINT(event->system, event->name),
					     .sources = { fetch_keep(arena, FIELD("kernel_ip")),
							  fetch_keep(arena, FIELD("user_ip")) } });
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++)
		if (plan_bound_probe(plan, probes[i], diag) < 0)
			return -1;
	return 0;
}

static void free_provider(struct kernel_provider *provider)
{
	struct sample_provider *samples = samples_of(&provider->provider);

	vec_free(&samples->probes);
	arena_free(&samples->arena);
	free(samples);
}

struct kernel_provider *sample_provider_create(struct provider_context *context)
{
	struct sample_provider *samples = xmalloc(sizeof(*samples));

	*samples = (struct sample_provider){
		.base = { { .match = match }, plan_probes, bind, .free = free_provider },
		.context = context,
	};
	return &samples->base;
}
