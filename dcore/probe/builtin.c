#include "dcore/probe/builtin.h"

#include <string.h>

#include "dcore/base/period.h"
#include "dcore/base/text.h"

#define TICK_PREFIX "tick-"

enum {
	SHORTEST_PERIOD = 200000,
	MAX_TICKS = FIRST_PROFILE_ID - FIRST_TICK_ID,
};

struct builtin_provider {
	struct provider provider;
	struct arena arena;
	probe_list probes;
	unsigned tick_count;
	bool hides_ticks;
};

static uint64_t period_of_name(const char *name)
{
	if (!text_starts_with(name, TICK_PREFIX))
		return 0;
	return period_parse(name + strlen(TICK_PREFIX));
}

static void add_probe(struct builtin_provider *builtin, uint32_t id, const char *provider,
		      const char *name)
{
	struct probe *probe = arena_new(&builtin->arena, struct probe);

	*probe = (struct probe){ .id = id,
				 .owner = &builtin->provider,
				 .provider = provider,
				 .module = "",
				 .function = "",
				 .name = arena_strdup(&builtin->arena, name) };
	vec_push(&builtin->probes, probe);
}

static void add_tick(struct builtin_provider *builtin, const char *name)
{
	add_probe(builtin, FIRST_TICK_ID + builtin->tick_count++, "profile", name);
}

/* A tick probe comes to exist by being named. */
static int create_named_tick(struct builtin_provider *builtin,
			     const struct probe_description *description, struct diag *diag)
{
	const char *name = description->name;
	struct probe wanted = { .provider = "profile", .module = "", .function = "", .name = name };
	uint64_t period = period_of_name(name);

	if (!period || !probe_matches(description, &wanted))
		return 0;
	vec_each(probe, &builtin->probes)
		if (!strcmp((*probe)->name, name))
			return 0;
	if (period < SHORTEST_PERIOD)
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "%s is too fast: the shortest period is %dus", name,
				  SHORTEST_PERIOD / 1000);
	if (builtin->tick_count == MAX_TICKS)
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "too many different tick probes: the limit is %d", MAX_TICKS);
	add_tick(builtin, name);
	return 0;
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct builtin_provider *builtin =
		CONTAINER_OF(provider, struct builtin_provider, provider);

	if (create_named_tick(builtin, description, diag) < 0)
		return -1;
	vec_each(probe, &builtin->probes)
		if (probe_matches(description, *probe) &&
		    (!builtin->hides_ticks || !period_of_name((*probe)->name) ||
		     text_starts_with(description->name, "tick")))
			vec_push(matches, *probe);
	return 0;
}

struct provider *builtin_provider_create(void)
{
	static const char *const listed_ticks[] = { "tick-1",	"tick-10",   "tick-100",
						    "tick-500", "tick-1000", "tick-5000" };
	struct builtin_provider *builtin = xcalloc(1, sizeof(*builtin));

	builtin->provider.match = match;
	add_probe(builtin, PROBE_BEGIN, "dtrace", "BEGIN");
	add_probe(builtin, PROBE_END, "dtrace", "END");
	add_probe(builtin, PROBE_ERROR, "dtrace", "ERROR");
	for (size_t i = 0; i < COUNT_OF(listed_ticks); i++)
		add_tick(builtin, listed_ticks[i]);
	return &builtin->provider;
}

void builtin_provider_hide_ticks(struct provider *provider)
{
	CONTAINER_OF(provider, struct builtin_provider, provider)->hides_ticks = true;
}

void builtin_provider_free(struct provider *provider)
{
	if (!provider)
		return;

	struct builtin_provider *builtin =
		CONTAINER_OF(provider, struct builtin_provider, provider);

	vec_free(&builtin->probes);
	arena_free(&builtin->arena);
	free(builtin);
}

bool probe_is_builtin(const struct probe *probe)
{
	return probe->owner && probe->owner->match == match;
}

bool probe_is_builtin_or_tick(const struct probe *probe)
{
	return probe_is_builtin(probe) ||
	       (!strcmp(probe->provider, "profile") && period_of_name(probe->name));
}

uint64_t probe_tick_period(const struct probe *probe)
{
	return probe_is_builtin(probe) ? period_of_name(probe->name) : 0;
}
