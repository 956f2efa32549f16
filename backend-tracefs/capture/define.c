#include "backend-tracefs/capture/define.h"

#include <sys/param.h>

#include "backend-tracefs/capture/adder.h"
#include "backend-tracefs/capture/buffers.h"
#include "backend-tracefs/capture/bystanders.h"
#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/entry_stack.h"
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/misses.h"
#include "backend-tracefs/capture/return_stack.h"
#include "backend-tracefs/capture/sampled_taps.h"
#include "backend-tracefs/capture/user_stack.h"
#include "dcore/base/text.h"

enum {
	ROOM_FOR_TARGET_INSTANCE = 96 << 20,
	/* Calls under way that a kretprobe can follow. Each takes memory, so many probes share. */
	MOST_ACTIVE = 4096,
	FEWEST_ACTIVE = 256,
	ALL_ACTIVE = 16 * MOST_ACTIVE,
	CARRIED_TASKS = 16384,
	CARRIED_THREAD_IDS = 32768,
};

/*
 * A last string that always fails. Its offset shows whether the one before it took any room, and
 * its length how much room was set aside and not used.
 */
#define SENTINEL(word_size) \
	AS(LOAD(USER_LOAD(CONSTANT((word_size) == 4 ? -NULL_PAGE_SIZE : INT64_MIN), 0), 0), STRING)

void list_fetch(struct strbuf *list, struct speller *speller, const char *name,
		const struct fetch *fetch)
{
	strbuf_printf(list, "%s%s=%s", list->length ? " " : "", name,
		      speller_spell(speller, speller_resolve(speller, fetch)));
}

static void add_definition(struct plan *plan, const char *text, const char *undo)
{
	const char *file = system_has(plan->system, FEATURE_DYNAMIC_EVENTS) ? "dynamic_events"
									    : "kprobe_events";

	steps_add(&plan->steps, *text == 's' ? PHASE_SYNTHESISE : PHASE_DEFINE,
		  (struct step){ STEP_APPEND, file, text, .undo = undo });
}

void define_synthetic(struct plan *plan, const char *name, const char *fields)
{
	autofree char *text = xasprintf("s:%s %s", name, fields);
	autofree char *undo = xasprintf("-:synthetic/%s", name);

	add_definition(plan, text, undo);
}

const char *define_event(struct plan *plan, struct site site, const char *fetches,
			 const char *condition)
{
	const char *name = plan_new_name(plan);
	autofree char *undo = xasprintf("-:%s/%s", plan->group, name);
	size_t active = MAX(ALL_ACTIVE / MAX(plan->taps.count, 1), FEWEST_ACTIVE);
	struct speller speller = plan_speller(plan, site);
	STRBUF(text);

	if (site.kind == SITE_TRACEPOINT)
		strbuf_printf(&text, "e:%s/%s %s.%s", plan->group, name, site.system, site.name);
	else if (site.kind == SITE_FUNCTION)
		strbuf_printf(&text, "p:%s/%s %s", plan->group, name, site.name);
	else if (system_lacks(plan->system, FEATURE_RETURN_SLOTS))
		strbuf_printf(&text, "r:%s/%s %s", plan->group, name, site.name);
	else
		strbuf_printf(&text, "r%zu:%s/%s %s", MIN(active, MOST_ACTIVE), plan->group, name,
			      site.name);
	if (*fetches)
		strbuf_printf(&text, " %s", fetches);
	if (site.filter)
		companion_list_marks(&speller, &text);
	if (condition && system_has(plan->system, FEATURE_EPROBE_FILTER))
		strbuf_printf(&text, " if %s", condition);
	add_definition(plan, strbuf_text(&text), undo);
	return name;
}

const char *tracer_filter(struct plan *plan, struct site site)
{
	const int32_t threads[] = { plan->viewer_tid, plan->watermark_tid };
	const char *others = arena_printf(&plan->arena, "common_pid!=%d", plan->tracer_pid);

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		if (threads[i])
			others = arena_printf(&plan->arena, "(%s&&common_pid!=%d)", others,
					      threads[i]);
	if (plan->tracer_name)
		others = arena_printf(&plan->arena, "COMM!=\"%s\"", plan->tracer_name);
	/* An interrupt that lands on the tracer is not the tracer's doing. */
	if (site.kind == SITE_TRACEPOINT && text_ends_with(site.system, "syscalls"))
		return others;
	return arena_printf(&plan->arena, "(%s||common_flags&%d)", others, IN_INTERRUPT);
}

/* A listener's own filter on a kprobe names fetches, which only one of its parts has. */
static struct prefilter wanted_hits(const struct tap *tap)
{
	struct arena *arena = &tap->plan->arena;
	struct prefilter any = NO_HITS;

	if (!tap->event && (tap->carries.count || tap->ustack || entry_stack_is_sampled(tap)))
		return (struct prefilter){ 0 };
	vec_each(listener, &tap->listeners) {
		const char *own = tap->event || tap->parts.count == 1 ? listener->filter : NULL;

		prefilter_widen(arena, &any, prefilter_with(arena, listener->prefilter, own));
	}
	return any;
}

static bool sees_tracer(const struct tap *tap)
{
	vec_each(listener, &tap->listeners)
		if (listener->sees_tracer || listener->keeps_table)
			return true;
	return false;
}

static bool has_event_and_eprobes(const struct tap *tap)
{
	vec_each(part, &tap->parts)
		if ((*part)->role == PART_EVENT)
			return tap->parts.count > 1;
	return false;
}

static const char *tap_filter(const struct tap *tap, const char *wanted)
{
	/* A tracepoint's record comes before its eprobes', but with a filter it may come after. */
	if (has_event_and_eprobes(tap))
		return NULL;
	if (tap->site.filter)
		return tap->site.filter;
	if (sees_tracer(tap))
		return wanted;

	const char *others = tracer_filter(tap->plan, tap->site);

	return wanted ? arena_printf(&tap->plan->arena, "%s&&(%s)", others, wanted) : others;
}

static bool is_fetched_text(const struct capture *capture)
{
	return capture->fetch && fetch_kind(capture->fetch->type) == FETCH_STRING;
}

char *list_fetches(struct tap *tap, const struct part *part)
{
	/* A uprobe takes the sentinel's u too. */
	struct speller speller = plan_speller(tap->plan, (struct site){ .kind = SITE_FUNCTION });
	bool has_text = false;
	STRBUF(list);

	vec_each(capture, &part->captures) {
		strbuf_printf(&list, "%s%s=%s", list.length ? " " : "", (*capture)->name,
			      (*capture)->definition);
		has_text |= is_fetched_text(*capture);
	}
	if (has_text)
		list_fetch(&list, &speller, "end", SENTINEL(tap->plan->system->kernel.word_size));
	tap_refuse(tap, speller.obstacle);
	return strbuf_take(&list);
}

static void write_event_file(struct plan *plan, const struct instance *instance,
			     const struct part *part, const char *file, const char *text)
{
	autofree char *path = xasprintf("events/%s/%s/%s", part->system, part->name, file);

	plan_write(plan, PHASE_ENABLE, instance, path, text);
}

static void define_part(struct tap *tap, const struct instance *instance, struct part *part,
			const char *filter)
{
	struct plan *plan = tap->plan;
	bool is_eprobe = part->role != PART_EVENT && (tap->event || part->carry);
	struct site site = tap->site;

	if (part->carry) {
		site = TRACEPOINT("synthetic", part->carry->synthetic);
		filter = NULL;
	}
	if (part->role == PART_LONG_TEXT)
		filter = long_text_filter(tap, filter);
	if (part->role == PART_EVENT) {
		part->system = site.system;
		part->name = site.name;
	} else {
		autofree char *fetches = list_fetches(tap, part);

		part->system = plan->group;
		part->name = define_event(plan, site, fetches, is_eprobe ? filter : NULL);
	}
	if (filter && !is_eprobe)
		write_event_file(plan, instance, part, "filter", filter);
	else if (filter && !sees_tracer(tap) && system_lacks(plan->system, FEATURE_EPROBE_FILTER))
		write_event_file(plan, instance, part, "filter", tracer_filter(plan, site));
	write_event_file(plan, instance, part, "enable", "1");
	if (tap->wants_stack && part->index == 0 && !instance->has_stacks) {
		autofree char *trigger = filter && !is_eprobe
						 ? xasprintf("stacktrace if %s", filter)
						 : xstrdup("stacktrace");

		plan_trigger(plan, instance, part->system, part->name, trigger, false);
	}
}

static void add_carry_trigger(struct plan *plan, const struct instance *instance, struct site site,
			      const char *event, const char *text)
{
	autofree char *trigger =
		site.filter ? xasprintf("%s if %s", text, site.filter) : xstrdup(text);

	plan_trigger(plan, instance, plan->group, event, trigger, true);
}

/*
 * A hist variable holds the pointer from one site to the other, where it is passed to a synthetic
 * event. Its table is never freed. Task addresses are reused sooner than thread ids, so they are
 * the better key, but only an eprobe can fetch one.
 */
static void define_saved(struct tap *tap, const struct instance *instance,
			 const struct carry *carry, const char *filter)
{
	struct plan *plan = tap->plan;
	bool by_task = tap->event && carry->from.kind == SITE_TRACEPOINT;
	int64_t rows = plan_most_rows(plan, by_task ? CARRIED_TASKS : CARRIED_THREAD_IDS);
	autofree char *table =
		xasprintf("hist:keys=%s:size=%d", by_task ? "task" : "common_pid", (int)rows);
	struct speller speller = plan_speller(plan, carry->from);
	STRBUF(sent);
	STRBUF(key);

	list_fetch(&sent, &speller, "value", AS_ADDRESS(carry->pointer));
	if (by_task) {
		list_fetch(&sent, &speller, "task", AS(TASK_NAME, U64));
		list_fetch(&key, &speller, "task", AS(TASK_NAME, U64));
	}
	tap_refuse(tap, speller.obstacle);

	const char *sender = define_event(plan, carry->from, sent.bytes, NULL);
	const char *receiver =
		define_event(plan, tap->site, strbuf_text(&key), tap->event ? filter : NULL);
	autofree char *save = xasprintf("%s:%s=value", table, sender);
	autofree char *pass = xasprintf("%s:onmatch(%s.%s).trace(%s,$%s)", table, plan->group,
					sender, carry->synthetic, sender);

	plan_charge_rows(plan, 2 * rows);
	add_carry_trigger(plan, instance, carry->from, sender, save);
	add_carry_trigger(plan, instance, tap->site, receiver, pass);
}

static void define_carry(struct tap *tap, const struct instance *instance,
			 const struct carry *carry, const char *filter)
{
	define_synthetic(tap->plan, carry->synthetic,
			 tap->plan->system->kernel.word_size == 4 ? "u32 pointer" : "u64 pointer");
	if (carry->index)
		define_adders(tap, instance, carry, filter);
	else
		define_saved(tap, instance, carry, filter);
}

static void define_required_parts(struct tap *tap, const struct instance *instance,
				  const char *filter)
{
	vec_each(part, &tap->parts)
		if (!part_is_optional(*part))
			define_part(tap, instance, *part, filter);
}

/* The stack follows the first part, which must be one that always comes. */
static void put_required_part_first(struct tap *tap)
{
	struct part **parts = tap->parts.items;
	size_t i = 0;

	while (part_is_optional(parts[i]))
		i++;

	struct part *required = parts[i];

	parts[i] = parts[0];
	parts[i]->index = i;
	parts[0] = required;
	required->index = 0;
}

static void define_user_stack(struct tap *tap, const char *filter)
{
	struct event_name event = { tap->site.system, tap->site.name };

	if (!tap->event)
		event = (struct event_name){ tap->plan->group,
					     define_event(tap->plan, tap->site, "", NULL) };
	user_stack_pair(tap, event, filter);
}

/*
 * Once a thread has lost a name that the filter relies on, the kernel itself turns on the same
 * event in another instance, for the hits that the filter keeps out.
 */
static void define_fallback(struct tap *tap, const struct prefilter *wanted)
{
	struct plan *plan = tap->plan;
	struct instance *instance = plan_instance(plan, RENAMED_INSTANCE);
	autofree char *rest = xasprintf("!(%s)", wanted->named_filter);
	autofree char *trigger = xasprintf("enable_event:%s:%s if %s", tap->site.system,
					   tap->site.name, wanted->renaming);

	instance->has_records = true;
	write_event_file(plan, instance, tap->parts.items[0], "filter", tap_filter(tap, rest));
	plan_trigger(plan, instance, "task", "task_rename", trigger, true);
}

static bool can_fall_back(const struct tap *tap, const struct prefilter *wanted)
{
	return wanted->renaming && wanted->named_filter && !wanted->is_target_only &&
	       tap->parts.count == 1 && tap->parts.items[0]->role == PART_EVENT &&
	       !tap->wants_stack && !tap->ustack && !tap->keeps_table;
}

/* Without the trigger, an instance's option gives each of its records a stack. */
static struct instance *instance_for(const struct tap *tap, const struct prefilter *wanted)
{
	bool has_stacks =
		tap->wants_stack && system_lacks(tap->plan->system, FEATURE_STACK_TRIGGER);
	bool is_target_only = wanted->is_target_only && tap->plan->bystanders;
	struct instance *instance = plan_instance(tap->plan, tap->keeps_table ? TABLE_INSTANCE
							     : has_stacks     ? STACK_INSTANCE
							     : is_target_only ? TARGET_INSTANCE
									      : MAIN_INSTANCE);

	instance->has_stacks |= has_stacks;
	return instance;
}

/*
 * A hit is whole when its required parts have come, so the optional ones must come before. At one
 * site the oldest eprobe or kretprobe fires first, but the newest kprobe. A user stack's sample
 * comes before them all.
 */
void define_tap(struct tap *tap)
{
	struct prefilter wanted = wanted_hits(tap);
	struct instance *instance = instance_for(tap, &wanted);
	bool trusts_names = can_fall_back(tap, &wanted);
	const char *filter = tap_filter(tap, trusts_names ? wanted.named_filter : wanted.filter);

	tap->is_defined = instance->has_records = true;
	tap->lets_tracer_through = has_event_and_eprobes(tap) && !sees_tracer(tap);
	put_required_part_first(tap);
	if (tap->ustack && tap->site.kind != SITE_FUNCTION)
		define_user_stack(tap, filter);
	if (tap->site.kind == SITE_FUNCTION)
		define_required_parts(tap, instance, filter);
	vec_each(part, &tap->parts)
		if (part_is_optional(*part))
			define_part(tap, instance, *part, filter);
	vec_each(carry, &tap->carries)
		define_carry(tap, instance, *carry, filter);
	if (tap->site.kind != SITE_FUNCTION)
		define_required_parts(tap, instance, filter);
	else if (tap->ustack)
		define_user_stack(tap, filter);
	if (entry_stack_is_sampled(tap))
		entry_stack_define(tap, filter);
	if (trusts_names)
		define_fallback(tap, &wanted);
}

static bool may_fault(const struct tap *tap)
{
	vec_each(part, &tap->parts)
		vec_each(capture, &(*part)->captures)
			if ((*capture)->fetch && fetch_has_load((*capture)->fetch))
				return true;
	return tap->ustack || tap->carries.count;
}

static bool function_may_fault(const struct plan *plan, struct site site)
{
	for (site.kind = SITE_FUNCTION; site.kind <= SITE_RETURN; site.kind++) {
		const struct tap *tap = plan_find_tap(plan, site);

		if (tap && may_fault(tap))
			return true;
	}
	return false;
}

static void define_counted_tap(struct tap *tap)
{
	struct miss_count *count =
		tap->event ? NULL
			   : plan_miss_count(tap->plan, tap->site,
					     function_may_fault(tap->plan, tap->site));

	define_tap(tap);
	if (count)
		count->kprobe = tap->parts.items[0]->name;
}

/*
 * The newest kprobe fires first. An entry must do so to see the return address before a kretprobe
 * replaces it; and where misses.h tells of a lost return, to set its variables before that.
 */
static bool fires_before_return_probe(const struct tap *tap)
{
	struct system *system = tap->plan->system;
	struct site site = tap->site;

	if (site.kind != SITE_FUNCTION)
		return false;
	if (tap->wants_stack)
		return true;
	site.kind = SITE_RETURN;
	return plan_find_tap(tap->plan, site) && !tap->tracer_instance &&
	       system_has(system, FEATURE_CONTROL) &&
	       lost_returns_need_watch(system, function_may_fault(tap->plan, site));
}

/* An instance for those only saves time, and a small machine has no room for it. */
static bool has_target_only_tap(const struct plan *plan)
{
	if (plan->room.bytes && plan->room.bytes < ROOM_FOR_TARGET_INSTANCE)
		return false;
	vec_each(tap, &plan->taps)
		if (!(*tap)->is_defined && !(*tap)->keeps_table && !(*tap)->wants_stack &&
		    wanted_hits(*tap).is_target_only)
			return true;
	return false;
}

/* The first two loops may add taps. */
int define_taps(struct plan *plan, struct diag *diag)
{
	for (size_t i = 0; i < plan->taps.count; i++)
		plan_return_stack(plan->taps.items[i]);
	if (system_has(plan->system, FEATURE_CONTROL) && has_target_only_tap(plan) &&
	    bystanders_plan(plan, diag) < 0)
		return -1;
	for (size_t i = 0; i < plan->taps.count; i++) {
		struct tap *tap = plan->taps.items[i];

		tap_merge_parts(tap);
		if (system_has(plan->system, FEATURE_CONTROL) && !tap->is_defined &&
		    !tap->tracer_instance && !fires_before_return_probe(tap))
			define_counted_tap(tap);
	}
	vec_each(tap, &plan->taps)
		if (fires_before_return_probe(*tap) && !(*tap)->is_defined)
			define_counted_tap(*tap);
	vec_each(tap, &plan->taps)
		if ((*tap)->refusal)
			return diag_fail(diag, "cannot trace %s: %s", (*tap)->site.name,
					 (*tap)->refusal);
	vec_each(count, &plan->miss_counts)
		if ((*count)->obstacle)
			return diag_fail(diag, "%s", (*count)->obstacle);
	return define_sampled_taps(plan, diag);
}

static void widen_field(struct capture *capture)
{
	if (fetch_length(capture->fetch->type)) {
		capture->field.storage = FIELD_ARRAY;
		capture->field.element_size = fetch_width(capture->fetch->type);
	}
	capture->field.size = capture->span;
}

static int locate_part(const struct plan *plan, struct part *part, struct diag *diag)
{
	struct catalog *catalog = plan->system->kernel.events;

	part->format = catalog->find(catalog, part->system, part->name, diag);
	if (!part->format)
		return diag_fail(diag, "the event %s:%s has gone", part->system, part->name);
	part->sentinel = event_field_find(part->format, "end");

	const struct event_field *next_text = part->sentinel;

	for (size_t i = part->captures.count; i-- > 0;) {
		struct capture *capture = part->captures.items[i];
		const struct event_field *field = event_field_find(part->format, capture->name);

		if (!field)
			return diag_fail(diag, "the kernel left out the fetch %s",
					 capture->definition);
		capture->field = *field;
		if (capture->span)
			widen_field(capture);
		if (is_fetched_text(capture)) {
			capture->next_text = next_text;
			next_text = field;
		}
	}
	return 0;
}

static int locate_tap_captures(struct tap *tap, struct diag *diag)
{
	vec_each(part, &tap->parts) {
		if ((*part)->role == PART_EVENT)
			(*part)->format = tap->event;
		else if (locate_part(tap->plan, *part, diag) < 0)
			return -1;
	}
	return 0;
}

int locate_captures(const struct plan *plan, struct diag *diag)
{
	vec_each(tap, &plan->sampled_taps)
		if (locate_tap_captures(*tap, diag) < 0)
			return -1;
	vec_each(tap, &plan->taps)
		if (locate_tap_captures(*tap, diag) < 0)
			return -1;
	return 0;
}
