#include "backend-tracefs/perf/sampled_taps.h"

#include <inttypes.h>

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/user/object.h"
#include "backend-tracefs/user/user_stack.h"

/* Each event costs descriptors and a pause to remove, so places with like fetches share one. */
struct uprobe_event {
	struct plan *plan;
	const char *name;
	const struct capture *place; /* which of `taps` a record is from */
	struct tap **taps;
	size_t tap_count;
};

const char *site_cannot_read(struct site site, enum address_space space)
{
	if (site.kind == SITE_COUNTER)
		return "a sample holds registers and stacks, and no memory: use curpsinfo and "
		       "curlwpsinfo, or read it at a tick probe or another kernel probe";
	if (site.kind == SITE_PROGRAM && space == SPACE_KERNEL)
		return "a probe in a program cannot read kernel memory, curthread or uregs, and "
		       "reads the process's memory with copyin() and copyinstr()";
	return NULL;
}

static void deliver(const struct tap *tap, const struct perf_sample *sample)
{
	struct hit_part part = { sample->raw, sample->raw_size };
	struct hit hit = {
		.timestamp = sample->time,
		.cpu = sample->cpu,
		.tid = sample->tid,
		.flags = tap->site.kind == SITE_COUNTER ? IN_HARD_IRQ : 0,
		.parts = &part,
		.stack = sample->stack,
		.sample = sample,
	};

	if (tap->ustack)
		user_stack_set(tap->ustack, sample);
	vec_each(listener, &tap->listeners)
		listener->hear(listener->context, &hit);
}

static void on_counter(void *context, const struct perf_sample *sample)
{
	deliver(context, sample);
}

static void define_counter(struct tap *tap)
{
	const struct counter *counter = tap->counter;
	struct watch *watch = watches_add(tap->plan->watches, WATCH_FIRINGS, tap->site.name);

	counter_describe(counter, &watch->attributes);
	watch->attributes.task = true; /* to know who an exiting thread was */
	if (tap->wants_stack) {
		watch->attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
		watch->attributes.exclude_callchain_user = true;
	}
	if (tap->ustack)
		user_stack_ask(watch, tap->plan->program->options);
	watch->on_sample = on_counter;
	watch->context = tap;
}

static void on_uprobe(void *context, const struct perf_sample *sample)
{
	const struct uprobe_event *event = context;
	uint64_t place = event_field_value(&event->place->field, sample->raw);

	if (place < event->tap_count && sample->pid != event->plan->tracer_pid)
		deliver(event->taps[place], sample);
}

/* Taps with one key can share an event. */
static char *sharing_key(const struct tap *tap)
{
	STRBUF(key);

	strbuf_printf(&key, "%d %d", tap->program->pid, tap->ustack != NULL);
	if (tap->parts.count)
		vec_each(capture, &tap->parts.items[0]->captures)
			strbuf_puts(&key, strrchr((*capture)->definition, ':'));
	return strbuf_take(&key);
}

static void add_watch(struct uprobe_event *event, const struct tap *first)
{
	struct plan *plan = event->plan;
	const struct program_site *site = first->program;
	autofree char *title = site->pid ? xasprintf("the probes in process %d", site->pid)
					 : xasprintf("the probes in %s", site->object->name);
	struct watch *watch = watches_add(plan->watches, WATCH_FIRINGS, title);

	watch_trace_event(watch, (struct event_name){ plan->group, event->name });
	if (first->ustack)
		user_stack_ask(watch, plan->program->options);
	watch->pid = site->pid;
	watch->on_sample = on_uprobe;
	watch->context = event;
}

/* The file is named by its descriptor, which reaches it in any mount namespace. */
static void add_place(struct uprobe_event *event, struct tap *tap, size_t index)
{
	struct plan *plan = event->plan;
	const struct program_site *site = tap->program;
	autofree char *number = xasprintf("\\%zu", index);
	/* No other constant is fetched as x32, so this is a new field, and the last. */
	const struct capture *place = tap_fetch(tap, number, "x32");
	autofree char *fetches = list_fetches(place->part);
	autofree char *undo = index ? NULL : xasprintf("-:%s/%s", plan->group, event->name);
	STRBUF(text);

	strbuf_printf(&text, "p:%s/%s /proc/self/fd/%d:%#" PRIx64, plan->group, event->name,
		      site->object->fd, site->offset);
	if (site->semaphore)
		strbuf_printf(&text, "(%#" PRIx64 ")", site->semaphore);
	strbuf_printf(&text, " %s", fetches);
	steps_add(&plan->steps, PHASE_DEFINE,
		  (struct step){ STEP_APPEND, "uprobe_events", strbuf_text(&text), undo });
	place->part->system = plan->group;
	place->part->name = event->name;
	event->place = place;
}

typedef VEC(struct tap *) tap_list;

static int define_event_of(struct plan *plan, const tap_list *taps, struct diag *diag)
{
	struct uprobe_event *event = arena_new(&plan->arena, struct uprobe_event);

	*event = (struct uprobe_event){ plan, plan_new_name(plan),
					.taps = arena_copy(&plan->arena, taps->items,
							   taps->count * sizeof(*taps->items)),
					.tap_count = taps->count };
	for (size_t i = 0; i < taps->count; i++) {
		struct tap *tap = taps->items[i];

		add_place(event, tap, i);
		if (tap->refusal)
			return diag_fail(diag, "cannot trace a place in %s: %s",
					 tap->program->object->name, tap->refusal);
	}
	add_watch(event, taps->items[0]);
	return 0;
}

int define_sampled_taps(struct plan *plan, struct diag *diag)
{
	struct table sharers = TABLE_OF(tap_list);
	tap_list *taps;
	int result = 0;

	vec_each(tap, &plan->sampled_taps) {
		if ((*tap)->site.kind == SITE_COUNTER) {
			define_counter(*tap);
			continue;
		}

		autofree char *key = sharing_key(*tap);

		taps = table_insert(&sharers, key, strlen(key), NULL);
		vec_push(taps, *tap);
	}
	table_each(taps, &sharers) {
		if (!result)
			result = define_event_of(plan, taps, diag);
		vec_free(taps);
	}
	table_free(&sharers);
	return result;
}
