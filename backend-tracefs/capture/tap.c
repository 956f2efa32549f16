#include "backend-tracefs/capture/tap.h"

#include <sys/param.h>

#include "backend-tracefs/capture/companion.h"

/* What the kernel takes in one event, less room for the parts' own additions. */
enum {
	MOST_FETCHES = 120,
	MOST_BYTES = 3000,
	MOST_SAMPLED_BYTES = 3064,
	LONGEST_DEFINITION = 3000,
	/* " f12=", and the digits that an element's offset may gain. */
	FIELD_OVERHEAD = 8
};

static int check_site(struct plan *plan, struct tap *tap, struct loc loc, struct diag *diag)
{
	struct site site = tap->site;

	if (site.kind == SITE_COUNTER)
		return 0;
	if (!system_catalog(plan->system, diag))
		return -1;
	if (site.kind == SITE_PROGRAM)
		return 0;
	if (site.kind != SITE_TRACEPOINT) {
		const char *lack = system_lacks(plan->system, FEATURE_KPROBE);

		return lack ? diag_error(diag, loc, NULL, "this needs a probe on %s(), but %s",
					 site.name, lack)
			    : 0;
	}
	tap->event = system_event(plan->system, site.system, site.name);
	if (tap->event)
		return 0;
	diag_error(diag, loc, NULL, "this needs the event %s:%s, which the %s lacks", site.system,
		   site.name, plan->system->noun);
	if (plan->system->record_command)
		diag_note(diag, NO_LOC, "record it with '%s %s:%s'", plan->system->record_command,
			  site.system, site.name);
	return -1;
}

static char *key_of(struct site site)
{
	return xasprintf("%d %s %s %s", site.kind, site.system ?: "", site.name, site.filter ?: "");
}

const struct tap *plan_find_tap(const struct plan *plan, struct site site)
{
	autofree char *key = key_of(site);

	for (; plan; plan = plan->extends) {
		struct tap **known = table_find(&plan->taps_by_site, key, strlen(key));

		if (known && *known)
			return *known;
	}
	return NULL;
}

struct tap *plan_tap(struct plan *plan, struct site site, struct loc loc, struct diag *diag)
{
	autofree char *key = key_of(site);
	struct tap **known = table_insert(&plan->taps_by_site, key, strlen(key), NULL);

	if (*known) {
		(*known)->site.function = (*known)->site.function ?: site.function;
		return *known;
	}

	struct tap tap = { .plan = plan, .site = site };

	if (check_site(plan, &tap, loc, diag) < 0)
		return NULL;
	tap.site.name = arena_strdup(&plan->arena, site.name);
	*known = arena_copy(&plan->arena, &tap, sizeof(tap));
	if (site.kind == SITE_PROGRAM)
		companion_mark(*known, plan_earlier_sampled_taps(plan) + plan->sampled_taps.count);
	return site_is_sampled(site) ? vec_push(&plan->sampled_taps, *known)
				     : vec_push(&plan->taps, *known);
}

struct tap *plan_named_tap(struct plan *plan, struct site site, struct diag *diag)
{
	if (!system_catalog(plan->system, diag))
		return NULL;

	const char *obstacle = site_obstacle(plan->system, site, true);

	if (obstacle) {
		diag_fail(diag, "%s", obstacle);
		return NULL;
	}
	return plan_tap(plan, site_resolve(plan->system, site), NO_LOC, diag);
}

void tap_free(struct tap *tap)
{
	vec_each(part, &tap->parts)
		vec_free(&(*part)->captures);
	vec_free(&tap->parts);
	vec_free(&tap->carries);
	vec_free(&tap->listeners);
	vec_free(&tap->probes);
}

static int turn_of(const struct listener *listener)
{
	return listener->hears_last ? 2 : !listener->keeps_table;
}

void tap_listen(struct tap *tap, struct listener listener)
{
	tap->keeps_table |= listener.keeps_table;
	vec_push(&tap->listeners, listener);
	for (struct listener *at = vec_last(&tap->listeners);
	     at > tap->listeners.items && turn_of(at - 1) > turn_of(&listener); at--) {
		at[0] = at[-1];
		at[-1] = listener;
	}
}

void tap_refuse(struct tap *tap, const char *reason)
{
	if (!tap->refusal)
		tap->refusal = reason;
}

/* Fields that must go in one part. */
struct demand {
	size_t count, size;
	size_t longest; /* of their definitions; 0 if it is not known */
};

static bool has_room(const struct tap *tap, const struct part *part, struct demand demand)
{
	size_t most_bytes = site_is_sampled(tap->site) ? MOST_SAMPLED_BYTES : MOST_BYTES;
	size_t length = demand.count * ((demand.longest ?: LONGEST_FETCH) + FIELD_OVERHEAD);

	return part->role == PART_EVENT ||
	       (part->role != PART_WITNESS && part->captures.count + demand.count <= MOST_FETCHES &&
		part->size + demand.size <= most_bytes &&
		part->definition_length + length <= LONGEST_DEFINITION);
}

static struct part *part_with_room(struct tap *tap, enum part_role role, const struct carry *carry,
				   struct demand demand)
{
	vec_each(known, &tap->parts)
		if ((*known)->role == role && (*known)->carry == carry &&
		    has_room(tap, *known, demand))
			return *known;
	if (tap->parts.count == (site_is_sampled(tap->site) ? 1 : MOST_PARTS))
		tap_refuse(tap, "it reads more than can be copied at one probe");
	if (role != PART_EVENT && (tap->event || carry))
		tap_refuse(tap, system_lacks(tap->plan->system, FEATURE_EPROBE));

	struct part *part = arena_new(&tap->plan->arena, struct part);

	*part = (struct part){ .role = role, .carry = carry, .index = tap->parts.count };
	return vec_push(&tap->parts, part);
}

static void append_capture(struct tap *tap, struct part *part, struct capture *capture, size_t size)
{
	capture->part = part;
	if (capture->definition) {

		capture->name = arena_printf(&tap->plan->arena, "f%zu", part->captures.count);
		part->definition_length += strlen(capture->name) + strlen(capture->definition) + 2;
	}
	capture->bytes_before = part->size;
	part->size += size;
	vec_push(&part->captures, capture);
}

static const struct fetch *resolve_at(struct tap *tap, const struct fetch *fetch)
{
	struct speller speller = plan_speller(tap->plan, tap->site);
	const struct fetch *resolved = speller_resolve(&speller, fetch);

	tap_refuse(tap, speller.obstacle);
	return resolved;
}

static struct capture spell_capture(struct tap *tap, const struct fetch *fetch)
{
	struct speller speller = plan_speller(tap->plan, tap->site);
	struct capture capture = { .fetch = resolve_at(tap, fetch) };

	capture.definition = speller_spell(&speller, capture.fetch);
	tap_refuse(tap, speller.obstacle);
	return capture;
}

int tap_room_after(const struct tap *tap, const struct fetch *fetch)
{
	struct speller speller = plan_speller(tap->plan, tap->site);

	return LONGEST_FETCH -
	       (int)strlen(speller_spell(&speller, speller_resolve(&speller, fetch)));
}

static struct capture *add_fetch(struct tap *tap, struct part *part, struct capture wanted,
				 size_t size)
{
	struct capture *capture = arena_copy(&tap->plan->arena, &wanted, sizeof(wanted));

	append_capture(tap, part, capture, size);
	return capture;
}

static const struct capture *find_fetch(const struct part *part, const struct fetch *fetch)
{
	vec_each(known, &part->captures)
		if (fetch_equal((*known)->fetch, fetch))
			return *known;
	return NULL;
}

const struct capture *tap_field(struct tap *tap, const char *name)
{
	struct part *part = part_with_room(tap, PART_EVENT, NULL, (struct demand){ .count = 1 });

	vec_each(known, &part->captures)
		if (!strcmp((*known)->name, name))
			return *known;

	const struct event_field *field = event_field_find(tap->event, name);
	struct capture *capture = arena_new(&tap->plan->arena, struct capture);

	capture->name = arena_strdup(&tap->plan->arena, name);
	if (field)
		capture->field = *field;
	else
		tap_refuse(tap,
			   arena_printf(&tap->plan->arena, "the event has no field '%s'", name));
	append_capture(tap, part, capture, 0);
	return capture;
}

/* A string is given room for a file name. */
static size_t size_of(fetch_type type)
{
	return fetch_kind(type) == FETCH_STRING
		       ? NAME_MAX + 1 + sizeof(uint32_t)
		       : (size_t)fetch_width(type) * MAX(fetch_length(type), 1);
}

static bool needs_pair(const struct tap *tap, const struct fetch *fetch)
{
	return fetch_width(fetch->type) > tap->plan->system->kernel.word_size &&
	       (fetch->op == FETCH_ARGUMENT || fetch->op == FETCH_CONSTANT);
}

static const struct capture *add_pair(struct tap *tap, struct part *part, const struct fetch *whole)
{
	struct fetch half = *whole;

	half.type = U32;

	struct capture *lower = add_fetch(tap, part, spell_capture(tap, &half), sizeof(uint32_t));

	lower->fetch = whole;
	lower->span = sizeof(uint64_t);
	half.number = half.op == FETCH_ARGUMENT ? half.number + 1 : half.number >> 32;
	add_fetch(tap, part, spell_capture(tap, &half), sizeof(uint32_t));
	return lower;
}

bool tap_can_fetch_array(const struct tap *tap, enum address_space space)
{
	struct system *system = tap->plan->system;
	bool is_user = space == SPACE_USER && tap->site.kind != SITE_PROGRAM;

	return system_has(system, FEATURE_FETCH_ARRAYS) &&
	       (!is_user || system_has(system, FEATURE_USER_LOADS));
}

size_t tap_bytes_left(const struct tap *tap)
{
	if (!site_is_sampled(tap->site))
		return SIZE_MAX;

	const struct part *part = tap->parts.count ? tap->parts.items[0] : &(struct part){ 0 };
	size_t bytes = MOST_SAMPLED_BYTES - MIN(part->size, MOST_SAMPLED_BYTES);
	size_t fetches = MOST_FETCHES - MIN(part->captures.count, MOST_FETCHES);

	return tap_can_fetch_array(tap, SPACE_USER) ? bytes
						    : MIN(bytes, fetches * sizeof(uint64_t));
}

static const struct capture *add_elements(struct tap *tap, enum part_role role,
					  const struct carry *carry, const struct fetch *whole)
{
	struct fetch element = *whole;
	unsigned width = fetch_width(whole->type), count = fetch_length(whole->type);

	element.type = BITS(width, 0);

	struct capture wanted = spell_capture(tap, &element);
	struct part *part = part_with_room(
		tap, role, carry,
		(struct demand){ count, size_of(whole->type), strlen(wanted.definition) });
	struct capture *first = add_fetch(tap, part, wanted, width);

	for (unsigned i = 1; i < count; i++) {
		element.number += width;
		add_fetch(tap, part, spell_capture(tap, &element), width);
	}
	first->fetch = whole;
	first->span = size_of(whole->type);
	return first;
}

const struct capture *tap_fetch_in(struct tap *tap, enum part_role role, const struct carry *carry,
				   const struct fetch *fetch)
{
	const struct fetch *wanted = resolve_at(tap, fetch);
	bool is_witness = site_is_sampled(tap->site) && fetch_kind(wanted->type) == FETCH_STRING;
	size_t size = (role == PART_DATA || role == PART_LONG_TEXT) && !is_witness
			      ? size_of(wanted->type)
			      : sizeof(uint32_t);

	vec_each(part, &tap->parts) {
		const struct capture *known = (*part)->role == role && (*part)->carry == carry
						      ? find_fetch(*part, wanted)
						      : NULL;

		if (known)
			return known;
	}
	if (fetch_length(wanted->type) && !tap_can_fetch_array(tap, wanted->space))
		return add_elements(tap, role, carry, wanted);

	struct part *part = part_with_room(
		tap, role, carry, (struct demand){ 1 + needs_pair(tap, wanted), .size = size });

	return needs_pair(tap, wanted) ? add_pair(tap, part, wanted)
				       : add_fetch(tap, part, spell_capture(tap, wanted), size);
}

const struct capture *tap_fetch(struct tap *tap, const struct fetch *fetch)
{
	return fetch_is_field(fetch) ? tap_field(tap, fetch->name)
				     : tap_fetch_in(tap, PART_DATA, NULL, fetch);
}

void tap_want_stack(struct tap *tap)
{
	const struct arch *arch = system_arch(tap->plan->system);

	tap->wants_stack = true;
	/* On x86 too the frame pointers of the oldest kernels pass over the caller. */
	if (tap->site.kind == SITE_FUNCTION && arch && arch->return_address &&
	    (arch->link_register || (system_has(tap->plan->system, FEATURE_KPROBE) &&
				     system_lacks(tap->plan->system, FEATURE_FETCH_ARGUMENTS))))
		tap->link = tap_fetch(tap, arch->return_address);
}

const struct capture *tap_element(struct tap *tap, const char *name, unsigned index)
{
	struct capture element = *tap_field(tap, name);

	element.field.storage = FIELD_SCALAR;
	element.field.size = element.field.element_size;
	element.field.offset += index * element.field.size;
	return arena_copy(&tap->plan->arena, &element, sizeof(element));
}

uint32_t capture_long_offset(const struct capture *capture)
{
	const struct event_field *field = &capture->field;
	bool is_long = field->storage == FIELD_SCALAR && field->size == sizeof(long) &&
		       field->is_signed && !field->is_swapped;

	return is_long && !capture->part->index ? field->offset : 0;
}

const struct capture *tap_fetch_beside(struct tap *tap, const struct capture *witness,
				       const struct fetch *fetch)
{
	struct capture wanted = spell_capture(tap, fetch);

	return find_fetch(witness->part, wanted.fetch)
		       ?: add_fetch(tap, witness->part, wanted, size_of(wanted.fetch->type));
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool is_same_carry(const struct carry *a, const struct carry *b)
{
	if (!a || !b)
		return a == b;
	return a->from.kind == b->from.kind && is_same_text(a->from.system, b->from.system) &&
	       is_same_text(a->from.name, b->from.name) &&
	       is_same_text(a->from.filter, b->from.filter) &&
	       fetch_equal(a->pointer, b->pointer) && fetch_equal(a->index, b->index) &&
	       a->scale == b->scale && a->excess == b->excess && a->has_bounds == b->has_bounds &&
	       a->low == b->low && a->high == b->high &&
	       is_same_carry(a->on_next_cpu, b->on_next_cpu);
}

const struct carry *tap_carry(struct tap *tap, struct carry wanted)
{
	vec_each(known, &tap->carries)
		if (is_same_carry(*known, &wanted))
			return *known;

	struct plan *plan = tap->plan;

	wanted.synthetic = plan_new_name(plan);
	if (wanted.index)
		tap_refuse(tap, system_lacks(plan->system, FEATURE_HIST_ARITHMETIC));
	tap_refuse(tap, system_lacks(plan->system, FEATURE_HIST));
	/* Optional parts need a required one that comes after them. */
	part_with_room(tap, PART_DATA, NULL, (struct demand){ .count = 1 });
	return vec_push(&tap->carries, arena_copy(&plan->arena, &wanted, sizeof(wanted)));
}

static struct part *find_part(const struct tap *tap, enum part_role role)
{
	vec_each(part, &tap->parts)
		if ((*part)->role == role && !(*part)->carry)
			return *part;
	return NULL;
}

static bool can_move(const struct tap *tap, const struct part *event, const struct part *data)
{
	vec_each(capture, &event->captures)
		if ((*capture)->field.storage != FIELD_SCALAR ||
		    (*capture)->field.size > tap->plan->system->kernel.word_size ||
		    site_field_obstacle(tap->plan->system, tap->site, (*capture)->name))
			return false;
	return has_room(
		tap, data,
		(struct demand){ event->captures.count, .size = 8 * event->captures.count });
}

void tap_merge_parts(struct tap *tap)
{
	struct part *event = find_part(tap, PART_EVENT), *data = find_part(tap, PART_DATA);

	if (!tap->parts.count)
		part_with_room(tap, tap->event ? PART_EVENT : PART_DATA, NULL,
			       (struct demand){ 0 });
	if (!event || !data || !can_move(tap, event, data))
		return;
	vec_each(moving, &event->captures) {
		struct capture *capture = *moving;
		struct capture fetched = spell_capture(
			tap, AS(FIELD(capture->name),
				INTEGER(capture->field.size, capture->field.is_signed)));

		capture->fetch = fetched.fetch;
		capture->definition = fetched.definition;
		append_capture(tap, data, capture, capture->field.size);
	}
	vec_free(&event->captures);
	tap->parts.items[event->index] = tap->parts.items[--tap->parts.count];
	tap->parts.items[event->index]->index = event->index;
}

const uint8_t *hit_bytes(const struct hit *hit, const struct capture *capture, uint32_t *size)
{
	const struct hit_part *part = hit_part_of(hit, capture);

	/*
	 * A string behind a bad pointer can have a length and stale bytes. But it takes up no
	 * room, so the next string starts where it does.
	 */
	if (capture->next_text && (uint16_t)event_field_value(capture->next_text, part->data) ==
					  (uint16_t)hit_value(hit, capture))
		return NULL;

	const uint8_t *bytes = event_field_bytes(&capture->field, part->data, part->size, size);

	/* Before Linux 4.20 the offsets tell nothing, but a fault has no length. */
	return bytes && (*size || !capture->next_text) ? bytes : NULL;
}

bool hit_text(const struct hit *hit, const struct capture *capture, char *text, size_t capacity)
{
	uint32_t size;
	const uint8_t *bytes = hit_bytes(hit, capture, &size);
	size_t length = bytes ? strnlen((const char *)bytes, MIN(size, capacity - 1)) : 0;

	if (bytes)
		memcpy(text, bytes, length);
	text[length] = '\0';
	return bytes;
}
