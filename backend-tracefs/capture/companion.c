#include "backend-tracefs/capture/companion.h"

#include <inttypes.h>

/* Of perf_tp_event(). */
#define RECORD FETCH(FETCH_ARGUMENT, .number = 3)

enum {
	/* Each runs at every hit of every uprobe. */
	MOST_ESCORTS = 64,
	RECORD_HEADER = 16,	   /* the common fields and the address */
	RETURN_RECORD_HEADER = 24, /* and the return address */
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

static uint64_t first_mark(const struct plan *plan)
{
	return (uint64_t)(RUN_TAG | plan->tracer_pid) << 32;
}

void companion_mark(struct tap *tap, size_t index)
{
	tap->mark_value = first_mark(tap->plan) | index;
	tap->mark = tap_fetch(tap, AS(CONSTANT(tap->mark_value), BITS(8, 0)));
}

void companion_list_marks(struct speller *speller, struct strbuf *fetches)
{
	const struct fetch *mark =
		speller_resolve(speller, AS(LOAD(RECORD, RECORD_HEADER), BITS(8, 0)));
	const struct fetch *return_mark =
		speller_resolve(speller, AS(LOAD(RECORD, RETURN_RECORD_HEADER), BITS(8, 0)));

	strbuf_printf(fetches, " mark=%s rmark=%s", speller_spell(speller, mark),
		      speller_spell(speller, return_mark));
}

static struct site site_with(const char *filter)
{
	return (struct site){ SITE_FUNCTION, .name = function_names[FN_perf_tp_event].forms[0].name,
			      .function = FN_perf_tp_event, .filter = filter };
}

uint32_t marked_index(const struct capture *mark, const uint8_t *record)
{
	return event_field_value(&mark->field, record);
}

struct site companion_site(const struct tap *tap)
{
	return site_with(arena_printf(&tap->plan->arena, "%s==%#" PRIx64,
				      tap->program->is_return ? "rmark" : "mark", tap->mark_value));
}

const struct fetch *companion_relay(struct tap *tap, const struct fetch *fetch)
{
	size_t header = tap->program->is_return ? RETURN_RECORD_HEADER : RECORD_HEADER;

	return fetch_keep(
		&tap->plan->arena,
		AS(LOAD(RECORD, header + tap_fetch(tap, AS(fetch, U64))->bytes_before), U64));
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

static int check_room(const struct plan *plan, struct loc loc, struct diag *diag)
{
	size_t count = 0;

	/* A running plan's buffers and routes are fixed. */
	if (plan->extends)
		return diag_error(diag, loc, NULL,
				  "this needs a kprobe too, which cannot be added to a run that "
				  "has begun: name the file with --library");
	vec_each(tap, &plan->taps)
		count += (*tap)->companion != NULL;
	if (count < MOST_ESCORTS)
		return 0;
	return diag_error(diag, loc, NULL,
			  "saved pointers and indexed arguments can be followed at no more than %d "
			  "places in programs: name fewer functions",
			  MOST_ESCORTS);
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
		const char *filter = arena_printf(&plan->arena,
						  "(mark>=%#" PRIx64 "&&mark<=%#" PRIx64
						  ")||(rmark>=%#" PRIx64 "&&rmark<=%#" PRIx64 ")",
						  first, last, first, last);
		struct site site = site_with(filter);

		if (check_room(plan, loc, diag) < 0)
			return NULL;
		plan->shared_companion = plan_companion(plan, site, loc, diag);
	}
	return plan->shared_companion;
}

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
