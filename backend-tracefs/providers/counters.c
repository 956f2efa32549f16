/*
 * counters.c - probes that fire when one of perf's counters overflows: profile-N, cpc, and the
 * ticks that must interrupt something.
 */
#include <errno.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/perf/ring.h"
#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/providers/providers.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"

#define PROFILE_PREFIX "profile-"

enum {
	MOST_PROBES = FIRST_SYSCALL_ID - FIRST_PROFILE_ID,
	SHORTEST_PROFILE_PERIOD = 200000,
	SHORTEST_CLOCK_PERIOD = 10000, /* the kernel would lengthen any other, and not say so */
	SMALLEST_HARDWARE_COUNT = 5000,
	LISTED_COUNT = 1000000,
};

struct counter_probe {
	struct probe probe;
	struct counter counter;
	bool is_tick;
	int cpu; /* the one on which a tick fires */
	struct extractor *extractor;
};

struct counter_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	struct table probes; /* by name */
};

static const char *const listed_profiles[] = { "profile-97",  "profile-199",  "profile-499",
					       "profile-997", "profile-1999", "profile-4001",
					       "profile-4999" };

static struct counter_provider *counters_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct counter_provider, base.provider);
}

static bool may_describe(const struct probe_description *description, const char *provider)
{
	return probe_part_matches(description->provider, provider) &&
	       probe_part_matches(description->module, "") &&
	       probe_part_matches(description->function, "");
}

static int add_match(struct counter_provider *counters, const char *provider, const char *name,
		     struct counter counter, probe_list *matches, struct diag *diag)
{
	struct counter_probe *probe = table_find(&counters->probes, name, strlen(name));

	if (!probe) {
		uint32_t id = FIRST_PROFILE_ID + counters->probes.count;

		if (counters->probes.count == MOST_PROBES)
			return diag_fail(diag, "too many profile and cpc probes: the limit is %d",
					 MOST_PROBES);
		probe = table_insert(&counters->probes, name, strlen(name), NULL);
		*probe = (struct counter_probe){ { id, &counters->base.provider, provider, "", "",
						   arena_strdup(&counters->arena, name) },
						 .counter = counter };
	}
	vec_push(matches, &probe->probe);
	return 0;
}

static bool parse_profile(const char *name, struct counter *counter)
{
	*counter = (struct counter){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK };
	if (text_starts_with(name, PROFILE_PREFIX))
		counter->period = period_parse(name + strlen(PROFILE_PREFIX));
	return counter->period;
}

/* Takes the last word off. NULL if there is only one. */
static char *cut_word(char *text)
{
	char *hyphen = strrchr(text, '-');

	if (hyphen)
		*hyphen++ = '\0';
	return hyphen;
}

/* EVENT-MODE-COUNT. Returns the event's name, or NULL if the rest is not of that form. */
static char *parse_cpc(const char *name, struct counter *counter)
{
	autofree char *event = xstrdup(name);
	char *count = cut_word(event), *mode = cut_word(event);

	if (!mode || !*count || count[strspn(count, "0123456789")])
		return NULL;
	*counter = (struct counter){ .period = strtoll(count, NULL, 10),
				     .skips_user = !strcmp(mode, "kernel"),
				     .skips_kernel = !strcmp(mode, "user") };
	return counter->skips_user || counter->skips_kernel || !strcmp(mode, "all") ? xstrdup(event)
										    : NULL;
}

static int check_counter(struct counter_provider *counters, const struct counter *counter,
			 int shortest_period, const struct probe_description *description,
			 struct diag *diag)
{
	const char *lack = system_lacks(counters->context->system, FEATURE_PERF),
		   *name = description->name;
	struct loc loc = description->loc;
	bool is_hardware = counter->type != PERF_TYPE_SOFTWARE;
	uint64_t least = is_hardware ? SMALLEST_HARDWARE_COUNT : 1;

	if (lack)
		return diag_error(diag, loc, NULL, "%s needs sampling, but %s", name, lack);
	if (counter_is_clock(counter->type, counter->config) &&
	    counter->period < (uint64_t)shortest_period)
		return diag_error(diag, loc, "D_PDESC_ZERO",
				  "%s is too fast: the shortest period is %dus", name,
				  shortest_period / 1000);
	if (counter->period < least)
		return diag_error(diag, loc, "D_PDESC_ZERO",
				  "%s is too fast: the least count is %d", name, (int)least);

	int error = is_hardware ? counter_try(counter) : 0;

	/* A want of privilege is reported when the event is opened. */
	if (!error || error == EACCES || error == EPERM)
		return 0;
	if (counter_try(&(struct counter){ PERF_TYPE_HARDWARE, .period = LISTED_COUNT }))
		diag_error(diag, loc, NULL,
			   "%s needs a hardware counter, but this machine has no PMU that can "
			   "interrupt (a virtual machine often has none)",
			   name);
	else
		diag_error(diag, loc, NULL, "this processor cannot count %s", name);
	diag_note(diag, NO_LOC, "'dtracefs -lP cpc' lists what can be counted here");
	return -1;
}

static int match_listed(struct counter_provider *counters,
			const struct probe_description *description, probe_list *matches,
			struct diag *diag)
{
	const struct counter_name *event;
	struct counter counter;

	for (size_t i = 0; may_describe(description, "profile") && i < COUNT_OF(listed_profiles);
	     i++)
		if (probe_part_matches(description->name, listed_profiles[i]) &&
		    parse_profile(listed_profiles[i], &counter))
			add_match(counters, "profile", listed_profiles[i], counter, matches, diag);
	for (size_t i = 0; may_describe(description, "cpc") && (event = counter_name_get(i)); i++) {
		autofree char *name = xasprintf("%s-all-%d", event->name, LISTED_COUNT);

		counter = (struct counter){ event->type, event->config, .period = LISTED_COUNT };
		if (probe_part_matches(description->name, name) && !counter_try(&counter))
			add_match(counters, "cpc", name, counter, matches, diag);
	}
	return diag_failed(diag) ? -1 : 0;
}

static bool names_listed(const struct probe_description *description)
{
	for (size_t i = 0; may_describe(description, "profile") && i < COUNT_OF(listed_profiles);
	     i++)
		if (probe_part_matches(description->name, listed_profiles[i]))
			return true;
	return !strcmp(description->provider, "cpc");
}

/* A probe comes to exist by being named. */
static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct counter_provider *counters = counters_of(provider);
	const char *name = description->name;
	struct counter counter;
	bool is_profile = may_describe(description, "profile") && parse_profile(name, &counter);
	autofree char *event =
		!is_profile && may_describe(description, "cpc") ? parse_cpc(name, &counter) : NULL;

	if (is_profile || (event && counter_set_event(&counter, event))) {
		if (check_counter(counters, &counter,
				  is_profile ? SHORTEST_PROFILE_PERIOD : SHORTEST_CLOCK_PERIOD,
				  description, diag) < 0)
			return -1;
		return add_match(counters, is_profile ? "profile" : "cpc", name, counter, matches,
				 diag);
	}
	if (!strcmp(description->provider, "cpc") && *name && !strpbrk(name, "*?["))
		return diag_error(
			diag, description->loc, "D_PDESC_ZERO",
			"%s is not EVENT-user-COUNT, EVENT-kernel-COUNT or EVENT-all-COUNT "
			"with an event that 'dtracefs -lP cpc' lists",
			name);

	const char *lack = system_lacks(counters->context->system, FEATURE_PERF);

	if (!lack)
		return match_listed(counters, description, matches, diag);
	if (system_has(counters->context->system, FEATURE_CONTROL) && names_listed(description)) {
		autofree char *text = xasprintf("left out the profile-N and cpc probes: %s", lack);

		provider_warn_once(counters->context, text);
	}
	return 0;
}

static int first_traced_cpu(const struct system *system)
{
	int cpu = 0;

	if (system->options->cpu >= 0)
		return (int)system->options->cpu;
	while (cpu + 1 < system->kernel.cpu_count && perf_cpu_is_offline(cpu))
		cpu++;
	return cpu;
}

const struct probe *counters_sample_tick(struct provider_context *context, const struct probe *tick)
{
	struct counter counter = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
				   .period = probe_tick_period(tick) };
	DIAG(ignored);

	if (!context->counters || !system_has(context->system, FEATURE_CONTROL) ||
	    !system_catalog(context->system, &ignored) ||
	    !system_has(context->system, FEATURE_PERF) || counter_try(&counter))
		return NULL;

	struct counter_provider *counters = counters_of(&context->counters->provider);
	struct counter_probe *probe = arena_new(&counters->arena, struct counter_probe);

	*probe = (struct counter_probe){ *tick, counter, .is_tick = true,
					 .cpu = first_traced_cpu(context->system) };
	probe->probe.owner = &counters->base.provider;
	return &probe->probe;
}

static void on_sample(void *context, const struct hit *hit)
{
	const struct counter_probe *probe = context;

	if (probe->is_tick && hit->cpu != probe->cpu)
		return;

	struct firing *firing = extractor_firing(probe->extractor, hit);

	firing->slots[0] = hit->sample->in_user ? 0 : hit->sample->pc;
	firing->slots[1] = hit->sample->in_user ? hit->sample->pc : 0;
	run_fire(hit->run, firing);
}

static const struct counter *counter_of(const struct enabled_probe *probe)
{
	return &CONTAINER_OF(probe->probe, struct counter_probe, probe)->counter;
}

/* When one software event overflows two counters, Linux 6.12 gives both samples the first's id. */
static int check_distinct(const struct enabled_probe *const *probes, size_t last, struct diag *diag)
{
	const struct counter *own = counter_of(probes[last]);

	if (own->type != PERF_TYPE_SOFTWARE || counter_is_clock(own->type, own->config))
		return 0;
	for (size_t i = 0; i < last; i++) {
		const struct counter *other = counter_of(probes[i]);

		if (other->type == own->type && other->config == own->config &&
		    !(own->skips_user && other->skips_kernel) &&
		    !(own->skips_kernel && other->skips_user))
			return diag_error(diag, probe_loc(probes[last]), NULL,
					  "%s and %s count the same event, and the kernel cannot "
					  "tell their samples apart: use one",
					  probes[i]->probe->name, probes[last]->probe->name);
	}
	return 0;
}

static int plan_counters(UNUSED struct kernel_provider *provider, struct plan *plan,
			 const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++) {
		struct counter_probe *probe =
			CONTAINER_OF(probes[i]->probe, struct counter_probe, probe);
		struct binding binding = { .site = { SITE_COUNTER, .name = probe->probe.name } };
		struct extractor *extractor = extractor_plan(plan, probes[i], &binding, diag);

		if (!extractor || check_distinct(probes, i, diag) < 0)
			return -1;
		extractor_tap(extractor)->counter = &probe->counter;
		probe->extractor = extractor;
		tap_listen(extractor_tap(extractor),
			   (struct listener){ on_sample, .context = probe });
	}
	return 0;
}

static void free_provider(struct kernel_provider *provider)
{
	struct counter_provider *counters = counters_of(&provider->provider);

	table_free(&counters->probes);
	arena_free(&counters->arena);
	free(counters);
}

struct kernel_provider *counter_provider_create(struct provider_context *context)
{
	struct counter_provider *counters = xcalloc(1, sizeof(*counters));

	counters->base = (struct kernel_provider){ { .match = match },
						   plan_counters,
						   .free = free_provider };
	counters->context = context;
	context->counters = &counters->base;
	counters->probes = TABLE_OF(struct counter_probe);
	return &counters->base;
}
