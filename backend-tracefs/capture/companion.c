#include "backend-tracefs/capture/companion.h"

#include <inttypes.h>

#include "backend-tracefs/capture/route.h"

enum {
	/* Each runs at every hit of every uprobe. */
	MOST_COMPANIONS = 64,
	COMMON_FIELDS = 8,
	RUN_TAG = 0x6d << 24
};

struct held_hit {
	struct hit hit;
	bool is_present;
	uint64_t gap_count;
	struct hit_part parts[MOST_PARTS];
	uint8_t *bytes;
	size_t capacity;
};

struct companion {
	struct tap *tap;
	struct held_hit **by_cpu; /* each is made at its first hit */
};

static const char *handover_obstacle(struct plan *plan, UNUSED const void *need)
{
	return site_obstacle(plan->system, FUNCTION(perf_tp_event), true);
}

static const char *sample_obstacle(struct plan *plan, UNUSED const void *need)
{
	struct system *system = plan->system;
	const char *obstacle = site_obstacle(system, FUNCTION(perf_misc_flags), false)
				       ?: system_lacks(system, FEATURE_BTF);

	return obstacle || system_kept_register(system, KEPT_SAMPLE)
		       ? obstacle
		       : "no register has the sample there";
}

enum {
	AT_HANDOVER,
	IN_SAMPLE
};

static const struct route routes[] = {
	[AT_HANDOVER] = { "where perf is given the record", handover_obstacle },
	[IN_SAMPLE] = { "where perf prepares the sample", sample_obstacle },
};

static int choose_route(struct plan *plan)
{
	static const struct route_list choices = { "a kprobe beside a uprobe", routes,
						   COUNT_OF(routes) };

	return route_choose(plan, &choices, NULL);
}

const char *companion_obstacle(struct plan *plan)
{
	if (choose_route(plan) != NO_ROUTE)
		return NULL;
	return system_lacks(plan->system, FEATURE_KPROBE) ?: system_lacks(plan->system, FEATURE_BTF)
							  ?: handover_obstacle(plan, NULL);
}

/* 64 bits of what the uprobe has fetched, which follows its address in its record. */
static const struct fetch *record_word(struct speller *speller, size_t offset)
{
	offset += COMMON_FIELDS + speller->system->kernel.word_size;

	const struct fetch *record =
		speller->site.function == FN_perf_misc_flags
			? SAMPLED_RECORD(
				  REGISTER(system_kept_register(speller->system, KEPT_SAMPLE)))
			: ARG(3);

	return speller_resolve(speller, AS(LOAD(record, offset), U64));
}

static uint64_t first_mark(const struct plan *plan)
{
	return (uint64_t)(RUN_TAG | plan->tracer_pid) << 32;
}

void companion_mark(struct tap *tap, size_t index)
{
	if (system_lacks(tap->plan->system, FEATURE_FETCH_CONSTANTS))
		return;
	tap->mark_value = first_mark(tap->plan) | index;
	tap->mark = tap_fetch(tap, AS(CONSTANT(tap->mark_value), BITS(8, 0)));
}

void companion_list_marks(struct speller *speller, struct strbuf *fetches)
{
	strbuf_printf(fetches, " mark=%s", speller_spell(speller, record_word(speller, 0)));
}

/* A sample of an interrupt has no record, so the fetch of its mark would leave an old one. */
static struct site site_with(struct plan *plan, const char *filter)
{
	bool is_in_sample = choose_route(plan) == IN_SAMPLE;
	enum kernel_function function = is_in_sample ? FN_perf_misc_flags : FN_perf_tp_event;

	/* With no marks, one companion makes every tap's reads at every record. */
	if (system_lacks(plan->system, FEATURE_FETCH_CONSTANTS))
		filter = arena_printf(&plan->arena, "!(common_flags&%d)&&common_pid!=%d",
				      IN_INTERRUPT, plan->tracer_pid);
	else if (is_in_sample)
		filter = arena_printf(&plan->arena, "(%s)&&!(common_flags&%d)", filter,
				      IN_INTERRUPT);
	return (struct site){ SITE_FUNCTION, .name = function_names[function].forms[0].name,
			      .function = function, .filter = filter };
}

uint32_t marked_index(const struct capture *mark, const uint8_t *record)
{
	return event_field_value(&mark->field, record);
}

struct site companion_site(const struct tap *tap)
{
	return site_with(tap->plan,
			 arena_printf(&tap->plan->arena, "mark==%#" PRIx64, tap->mark_value));
}

bool is_short_pointer(const struct plan *plan, const struct fetch *fetch)
{
	return fetch_has_load(fetch) && fetch->type == U32 &&
	       plan->system->kernel.word_size > sizeof(uint32_t);
}

const struct fetch *companion_relay(struct tap *tap, const struct fetch *fetch)
{
	struct speller speller = plan_speller(tap->plan, companion_site(tap));
	fetch_type type = is_short_pointer(tap->plan, fetch) ? LOWER_HALF : FETCH_UNTYPED;

	return record_word(&speller, tap_fetch(tap, AS(fetch, type))->bytes_before);
}

static void hold(void *context, const struct hit *hit)
{
	struct companion *companion = context;
	struct run *run = hit->run;
	size_t count = companion->tap->parts.count, size = 0;

	if (!companion->by_cpu[hit->cpu])
		companion->by_cpu[hit->cpu] = arena_new(&run->arena, struct held_hit);

	struct held_hit *held = companion->by_cpu[hit->cpu];

	for (size_t i = 0; i < count; i++)
		size += hit->parts[i].size;
	if (size > held->capacity) {
		held->capacity = 2 * size;
		held->bytes = arena_alloc(&run->arena, held->capacity);
	}
	size = 0;
	for (size_t i = 0; i < count; size += hit->parts[i++].size) {
		struct hit_part part = hit->parts[i];

		if (part.data)
			part.data = memcpy(held->bytes + size, part.data, part.size);
		held->parts[i] = part;
	}
	held->hit = *hit;
	held->hit.parts = held->parts;
	held->is_present = true;
	held->gap_count = run->gap_count;
}

size_t companion_count(const struct plan *plan)
{
	size_t count = 0;

	vec_each(tap, &plan->taps)
		count += (*tap)->companion != NULL;
	return count;
}

static int check_room(struct plan *plan, struct loc loc, struct diag *diag)
{
	/* A running plan's buffers and routes are fixed. */
	if (plan->extends)
		return diag_error(diag, loc, NULL,
				  "this needs a kprobe too, which cannot be added to a run that "
				  "has begun: name the file with --library");
	if (companion_obstacle(plan))
		return diag_error(diag, loc, NULL, "this needs a kprobe beside the uprobe: %s",
				  companion_obstacle(plan));
	if (companion_count(plan) < MOST_COMPANIONS)
		return 0;
	return diag_error(diag, loc, NULL,
			  "saved pointers and indexed arguments can be followed at no more than %d "
			  "places in programs: name fewer functions",
			  MOST_COMPANIONS);
}

struct tap *plan_companion(struct plan *plan, struct site site, struct loc loc, struct diag *diag)
{
	struct tap *tap = plan_tap(plan, site, loc, diag);

	if (!tap || tap->companion)
		return tap;
	tap->companion = arena_new(&plan->arena, struct companion);
	*tap->companion = (struct companion){ tap, arena_array(&plan->arena, struct held_hit *,
							       plan->system->kernel.cpu_count) };
	tap_listen(tap, (struct listener){ hold, tap->companion, .sees_tracer = true });
	return tap;
}

struct tap *plan_own_companion(struct tap *tap, struct loc loc, struct diag *diag)
{
	if (!tap->own_companion && check_room(tap->plan, loc, diag) == 0)
		tap->own_companion = plan_companion(tap->plan, companion_site(tap), loc, diag);
	return tap->own_companion;
}

struct tap *plan_shared_companion(struct tap *tap, struct loc loc, struct diag *diag)
{
	struct plan *plan = tap->plan;

	if (!plan->shared_companion || plan->extends) {
		uint64_t first = first_mark(plan), last = first | UINT32_MAX;
		const char *filter = arena_printf(
			&plan->arena, "mark>=%#" PRIx64 "&&mark<=%#" PRIx64, first, last);
		struct site site = site_with(plan, filter);

		if (check_room(plan, loc, diag) < 0)
			return NULL;
		plan->shared_companion = plan_companion(plan, site, loc, diag);
	}
	return plan->shared_companion;
}

/* The two hits are on one CPU, so a gap that stays open is another's, and does not part them. */
const struct hit *companion_hit(const struct tap *companion, const struct hit *hit)
{
	const struct held_hit *held = companion->companion->by_cpu[hit->cpu];

	return held && held->is_present && held->hit.tid == hit->tid &&
			       held->gap_count == hit->run->gap_count
		       ? &held->hit
		       : NULL;
}

bool companion_is_off(const struct tap *companion, const struct hit *hit)
{
	return companion && (hit->timestamp < hit->run->all_on_time || hit->run->has_stopped) &&
	       !companion_hit(companion, hit);
}

bool lacks_companion(const struct tap *tap, const struct hit *hit)
{
	return companion_is_off(tap->own_companion, hit) ||
	       companion_is_off(tap->plan->shared_companion, hit);
}

void companion_dismiss(const struct tap *companion, int cpu)
{
	if (companion && companion->companion->by_cpu[cpu])
		companion->companion->by_cpu[cpu]->is_present = false;
}

void companions_dismiss(const struct tap *tap, const struct hit *hit)
{
	companion_dismiss(tap->own_companion, hit->cpu);
	companion_dismiss(tap->plan->shared_companion, hit->cpu);
}
