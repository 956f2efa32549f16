#include "backend-tracefs/capture/sampled_taps.h"

#include <inttypes.h>

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/capture/family.h"
#include "backend-tracefs/capture/program_memory.h"
#include "backend-tracefs/capture/user_stack.h"
#include "backend-tracefs/user/object.h"

/*
 * Each event costs descriptors and a pause to remove, so places with like fetches share one. But
 * the kernel compares each new place with all the others of its event.
 */
enum {
	MOST_PLACES = 2048
};

typedef VEC(struct tap *) tap_list;

static void deliver(const struct tap *tap, struct run *run, const struct perf_sample *sample)
{
	struct hit_part part = { sample->raw, sample->raw_size };
	struct hit hit = {
		.run = run,
		.timestamp = sample->time,
		.cpu = sample->cpu,
		.tid = sample->tid,
		.flags = tap->site.kind == SITE_COUNTER ? IN_HARD_IRQ : 0,
		.parts = &part,
		.stack = sample->stack,
		.sample = sample,
	};

	if (tap->ustack)
		user_stack_set(tap->ustack, &hit);
	if (!tap->program || !lacks_companion(tap, &hit))
		vec_each(listener, &tap->listeners)
			listener->hear(listener->context, &hit);
	if (tap->program)
		companions_dismiss(tap, &hit);
}

static void on_counter(void *context, struct run *run, const struct perf_sample *sample)
{
	deliver(context, run, sample);
}

static void define_counter(struct tap *tap)
{
	const struct counter *counter = tap->counter;
	struct watch *watch = plan_watch(tap->plan, WATCH_FIRINGS, tap->site.name);

	counter_describe(counter, &watch->attributes);
	watch->attributes.task = true; /* to know who an exiting thread was */
	if (tap->wants_stack) {
		watch->attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
		watch->attributes.exclude_callchain_user = true;
	}
	if (tap->ustack)
		user_stack_ask_for(watch, tap);
	watch->on_sample = on_counter;
	watch->context = tap;
}

/* The context is the event's first tap. */
static void on_uprobe(void *context, struct run *run, const struct perf_sample *sample)
{
	const struct tap *first = context;
	const struct plan *plan = first->plan;
	struct family *family = first->program->family;

	if (sample->pid == plan->tracer_pid || (family && !family_has(family, sample->pid)))
		return;
	if (family)
		family->has_fired = true;
	if (!first->mark) {
		deliver(first, run, sample);
		return;
	}

	size_t index = marked_index(first->mark, sample->raw) - plan_earlier_sampled_taps(plan);

	if (index < plan->sampled_taps.count)
		deliver(plan->sampled_taps.items[index], run, sample);
}

static void on_process_record(void *context, const struct perf_event_header *record)
{
	family_hear_root(((const struct tap *)context)->program->family, record);
}

static bool is_everywhere(const struct program_site *site)
{
	return !site->family || site->family->members;
}

/* Taps with one key can share an event. It takes marks to tell them apart. */
static char *sharing_key(const struct tap *tap)
{
	STRBUF(key);

	if (!tap->mark)
		return xstrdup(tap->site.name);
	strbuf_printf(&key, "%d %zu", tap->program->pid, user_stack_copy_size(tap));
	vec_each(capture, &tap->parts.items[0]->captures)
		spell_type(&key, (*capture)->fetch->type);
	return strbuf_take(&key);
}

static void add_watch(struct tap *first, const char *event)
{
	struct plan *plan = first->plan;
	const struct program_site *site = first->program;
	autofree char *title = site->pid ? xasprintf("the probes in process %d", site->pid)
					 : xasprintf("the probes in %s", site->object->name);
	struct watch *watch = plan_watch(plan, WATCH_FIRINGS, title);

	watch_trace_event(watch, (struct event_name){ plan->group, event });
	if (first->ustack)
		user_stack_ask_for(watch, first);
	if (is_everywhere(site)) {
		/* The tracer may map the file too, and its hits would cause more. */
		watch->filter = arena_printf(&plan->arena, "common_pid!=%d", plan->tracer_pid);
	} else {
		watch->pid = site->pid;
		watch->on_record = on_process_record;
	}
	watch->on_sample = on_uprobe;
	watch->context = first;
}

/* The file is named by its descriptor, which reaches it in any mount namespace. */
static void add_place(struct tap *tap, const char *event, bool is_first)
{
	struct plan *plan = tap->plan;
	const struct program_site *site = tap->program;
	struct part *part = tap->parts.items[0];
	autofree char *fetches = list_fetches(tap, part);
	autofree char *undo = is_first ? xasprintf("-:%s/%s", plan->group, event) : NULL;
	STRBUF(text);

	strbuf_printf(&text, "p:%s/%s /proc/self/fd/%d:%#" PRIx64, plan->group, event,
		      site->object->fd, site->offset);
	if (site->semaphore && system_has(plan->system, FEATURE_SEMAPHORES))
		strbuf_printf(&text, "(%#" PRIx64 ")", site->semaphore);
	strbuf_printf(&text, " %s", fetches);
	steps_add(&plan->steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "uprobe_events", strbuf_text(&text), .undo = undo });
	part->system = plan->group;
	part->name = event;
}

static size_t fetch_count(const tap_list *taps)
{
	return taps->items[0]->parts.items[0]->captures.count;
}

static int compare_fetch_counts(const void *left, const void *right)
{
	return (int)fetch_count(left) - (int)fetch_count(right);
}

/*
 * For each new place the kernel goes through all earlier ones, so those that take the least of its
 * memory come first. It finds an event by the same search, so each one's first place comes early.
 */
static void define_uprobes(struct plan *plan, const struct table *sharers)
{
	VEC(tap_list) lists = { 0 };
	const tap_list *list;

	table_each(list, sharers)
		vec_push(&lists, *list);
	if (lists.count)
		qsort(lists.items, lists.count, sizeof(*lists.items), compare_fetch_counts);
	vec_each(taps, &lists) {
		for (size_t i = 0; i < taps->count; i += MOST_PLACES) {
			const char *event = plan_new_name(plan);

			add_place(taps->items[i], event, true);
			add_watch(taps->items[i], event);
		}
	}
	vec_each(taps, &lists)
		for (size_t i = 0; i < taps->count; i++)
			if (i % MOST_PLACES)
				add_place(taps->items[i],
					  taps->items[i - i % MOST_PLACES]->parts.items[0]->name,
					  false);
	vec_free(&lists);
}

static int add_sharer(struct table *sharers, struct tap *tap, struct diag *diag)
{
	tap_merge_parts(tap);
	tap_end_witnesses(tap);
	if (tap->program->semaphore && is_everywhere(tap->program) &&
	    system_lacks(tap->plan->system, FEATURE_SEMAPHORES))
		tap_refuse(tap,
			   arena_printf(&tap->plan->arena,
					"%s, so name one process, as with $target and no --follow",
					system_lacks(tap->plan->system, FEATURE_SEMAPHORES)));
	if (tap->refusal)
		return diag_fail(diag, "cannot trace a place in %s: %s", tap->program->object->name,
				 tap->refusal);

	autofree char *key = sharing_key(tap);
	tap_list *taps = table_insert(sharers, key, strlen(key), NULL);

	vec_push(taps, tap);
	return 0;
}

int define_sampled_taps(struct plan *plan, struct diag *diag)
{
	struct table sharers = TABLE_OF(tap_list);
	tap_list *taps;
	int result = 0;

	for (size_t i = 0; i < plan->sampled_taps.count && !result; i++) {
		struct tap *tap = plan->sampled_taps.items[i];

		if (tap->site.kind == SITE_COUNTER)
			define_counter(tap);
		else
			result = add_sharer(&sharers, tap, diag);
	}
	if (!result)
		define_uprobes(plan, &sharers);
	table_each(taps, &sharers)
		vec_free(taps);
	table_free(&sharers);
	return result;
}
