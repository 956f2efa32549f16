#include "backend-tracefs/capture/tap.h"

#include <sys/param.h>

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/kernel/features.h"

/* What the kernel takes in one event, less room for the parts' own additions. */
enum {
	MOST_FETCHES = 120,
	MOST_BYTES = 3000,
	MOST_SAMPLED_BYTES = 3064,
	LONGEST_DEFINITION = 3000,
	LONGEST_ARRAY = 64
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
	if (!plan->system->recording)
		return diag_error(diag, loc, NULL,
				  "this needs the event %s:%s, which the kernel lacks", site.system,
				  site.name);
	diag_error(diag, loc, NULL, "this needs the event %s:%s, which the recording lacks",
		   site.system, site.name);
	diag_note(diag, NO_LOC, "record it with 'trace-cmd record -e %s:%s'", site.system,
		  site.name);
	return -1;
}

struct tap *plan_tap(struct plan *plan, struct site site, struct loc loc, struct diag *diag)
{
	autofree char *key =
		xasprintf("%d %s %s", site.kind, site.system ? site.system : "", site.name);
	struct tap **known = table_insert(&plan->taps_by_site, key, strlen(key), NULL);

	if (*known)
		return *known;

	struct tap tap = { .plan = plan, .site = site };

	if (check_site(plan, &tap, loc, diag) < 0)
		return NULL;
	tap.site.name = arena_strdup(&plan->arena, site.name);
	*known = arena_copy(&plan->arena, &tap, sizeof(tap));
	if (site.kind == SITE_PROGRAM)
		companion_mark(*known, plan->sampled_taps.count);
	return site_is_sampled(site) ? vec_push(&plan->sampled_taps, *known)
				     : vec_push(&plan->taps, *known);
}

struct tap *plan_exact_tap(struct plan *plan, struct site site, struct diag *diag)
{
	if (!system_catalog(plan->system, diag))
		return NULL;

	autofree char *obstacle = site_obstacle(plan->system, site, true);

	if (obstacle) {
		diag_fail(diag, "%s", obstacle);
		return NULL;
	}
	site.name = site_find(plan->system, site);
	return plan_tap(plan, site, NO_LOC, diag);
}

void tap_free(struct tap *tap)
{
	vec_each(part, &tap->parts)
		vec_free(&(*part)->captures);
	vec_free(&tap->parts);
	vec_free(&tap->carries);
	vec_free(&tap->listeners);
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

static void refuse(struct tap *tap, const char *reason)
{
	if (!tap->refusal)
		tap->refusal = reason;
}

static bool has_room(const struct tap *tap, const struct part *part, size_t count, size_t size)
{
	size_t most_bytes = site_is_sampled(tap->site) ? MOST_SAMPLED_BYTES : MOST_BYTES;

	return part->role == PART_EVENT ||
	       (part->role != PART_WITNESS && part->captures.count + count <= MOST_FETCHES &&
		part->size + size <= most_bytes &&
		part->definition_length + count * (LONGEST_FETCH + 8) <= LONGEST_DEFINITION);
}

static struct part *part_with_room(struct tap *tap, enum part_role role, const struct carry *carry,
				   size_t count, size_t size)
{
	vec_each(known, &tap->parts)
		if ((*known)->role == role && (*known)->carry == carry &&
		    has_room(tap, *known, count, size))
			return *known;
	if (tap->parts.count == (site_is_sampled(tap->site) ? 1 : MOST_PARTS))
		refuse(tap, "it reads more than can be copied at one probe");
	if (role != PART_EVENT && (tap->event || carry))
		refuse(tap, system_lacks(tap->plan->system, FEATURE_EPROBE));

	struct part *part = arena_new(&tap->plan->arena, struct part);

	*part = (struct part){ .role = role, .carry = carry, .index = tap->parts.count };
	return vec_push(&tap->parts, part);
}

static void append_capture(struct tap *tap, struct part *part, struct capture *capture, size_t size)
{
	capture->part = part;
	if (capture->definition) {
		if (strlen(capture->definition) > LONGEST_FETCH)
			refuse(tap, "the chain of pointers is too long for the kernel to follow");
		capture->name = arena_printf(&tap->plan->arena, "f%zu", part->captures.count);
		part->definition_length += strlen(capture->name) + strlen(capture->definition) + 2;
	}
	capture->bytes_before = part->size;
	part->size += size;
	vec_push(&part->captures, capture);
}

static struct capture *add_fetch(struct tap *tap, struct part *part, const char *definition,
				 size_t size)
{
	struct capture *capture = arena_new(&tap->plan->arena, struct capture);

	capture->definition = arena_strdup(&tap->plan->arena, definition);
	append_capture(tap, part, capture, size);
	return capture;
}

const struct capture *tap_field(struct tap *tap, const char *name)
{
	struct part *part = part_with_room(tap, PART_EVENT, NULL, 1, 0);

	vec_each(known, &part->captures)
		if (!strcmp((*known)->name, name))
			return *known;

	const struct event_field *field = event_field_find(tap->event, name);
	struct capture *capture = arena_new(&tap->plan->arena, struct capture);

	capture->name = arena_strdup(&tap->plan->arena, name);
	if (field)
		capture->field = *field;
	else
		refuse(tap, arena_printf(&tap->plan->arena, "the event has no field '%s'", name));
	append_capture(tap, part, capture, 0);
	return capture;
}

/* "u32" is 4, "x64[8]" is 64, and a string is given room for a file name. */
static size_t type_size(const char *type)
{
	char *rest;
	size_t bits = strtoul(type + 1, &rest, 10);

	if (!bits)
		return NAME_MAX + 1 + sizeof(uint32_t);
	return bits / 8 * (*rest == '[' ? strtoul(rest + 1, NULL, 10) : 1);
}

const struct capture *tap_fetch_in(struct tap *tap, enum part_role role, const struct carry *carry,
				   const char *expression, const char *type)
{
	autofree char *definition = xasprintf("%s:%s", expression, type);
	bool is_witness = site_is_sampled(tap->site) && !strcmp(type, "string");
	size_t size = role == PART_DATA && !is_witness ? type_size(type) : sizeof(uint32_t);

	vec_each(part, &tap->parts) {
		if ((*part)->role != role || (*part)->carry != carry)
			continue;
		vec_each(known, &(*part)->captures)
			if (!strcmp((*known)->definition, definition))
				return *known;
	}
	return add_fetch(tap, part_with_room(tap, role, carry, 1, size), definition, size);
}

const struct capture *tap_fetch(struct tap *tap, const char *expression, const char *type)
{
	return tap_fetch_in(tap, PART_DATA, NULL, expression, type);
}

const struct capture *tap_fetch_beside(struct tap *tap, const struct capture *witness,
				       const char *expression)
{
	autofree char *definition = xasprintf("%s:u64", expression);

	vec_each(known, &witness->part->captures)
		if (!strcmp((*known)->definition, definition))
			return *known;
	return add_fetch(tap, witness->part, definition, sizeof(uint64_t));
}

/* The longest array that starts `size` bytes. Returns how many of them it covers. */
static uint32_t array_type(uint32_t size, uint32_t widest, char **type)
{
	uint32_t element = size >= widest ? widest : 1;
	uint32_t count = MIN(size / element, LONGEST_ARRAY);

	if (size <= widest && powerof2(size)) {
		*type = xasprintf("x%u", 8 * size);
		return size;
	}
	*type = xasprintf("x%u[%u]", 8 * element, count);
	return element * count;
}

const struct capture *tap_fetch_bytes(struct tap *tap, const struct carry *carry, const char *base,
				      int64_t offset, uint32_t size)
{
	bool is_bytewise =
		tap->site.kind == SITE_PROGRAM && system_arch(tap->plan->system)->loses_split_words;
	uint32_t widest = is_bytewise ? 1 : sizeof(uint64_t);
	const struct capture *first = NULL;
	struct part *part = NULL;

	for (uint32_t done = 0, step; done < size; done += step) {
		autofree char *expression = xasprintf("%+lld(%s)", (long long)offset + done, base);
		autofree char *type = NULL;

		step = array_type(size - done, widest, &type);
		if (step == size)
			return tap_fetch_in(tap, PART_DATA, carry, expression, type);
		if (!part)
			part = part_with_room(tap, PART_DATA, carry,
					      size / (widest * LONGEST_ARRAY) + 2, size);

		autofree char *definition = xasprintf("%s:%s", expression, type);
		const struct capture *capture = add_fetch(tap, part, definition, step);

		first = first ? first : capture;
	}
	return first;
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool is_same_carry(const struct carry *a, const struct carry *b)
{
	return a->from.kind == b->from.kind && is_same_text(a->from.system, b->from.system) &&
	       is_same_text(a->from.name, b->from.name) &&
	       is_same_text(a->expression, b->expression) && is_same_text(a->index, b->index) &&
	       a->scale == b->scale;
}

const struct carry *tap_carry(struct tap *tap, struct carry wanted)
{
	vec_each(known, &tap->carries)
		if (is_same_carry(*known, &wanted))
			return *known;

	struct plan *plan = tap->plan;

	wanted.synthetic = plan_new_name(plan);
	if (wanted.index)
		refuse(tap, system_lacks_hist_arithmetic(plan->system));
	refuse(tap, system_lacks(plan->system, FEATURE_HIST));
	/* Optional parts need a required one that comes after them. */
	part_with_room(tap, PART_DATA, NULL, 1, 0);
	return vec_push(&tap->carries, arena_copy(&plan->arena, &wanted, sizeof(wanted)));
}

const char *fetch_type(unsigned size, bool is_signed)
{
	static const char *const names[][2] = {
		{ "u8", "s8" }, { "u16", "s16" }, { "u32", "s32" }, { "u64", "s64" }
	};

	return names[__builtin_ctz(size)][is_signed];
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
		if ((*capture)->field.storage != FIELD_SCALAR)
			return false;
	return has_room(tap, data, event->captures.count, 8 * event->captures.count);
}

void tap_merge_parts(struct tap *tap)
{
	struct part *event = find_part(tap, PART_EVENT), *data = find_part(tap, PART_DATA);

	if (!tap->parts.count)
		part_with_room(tap, tap->event ? PART_EVENT : PART_DATA, NULL, 0, 0);
	if (!event || !data || !can_move(tap, event, data))
		return;
	vec_each(moving, &event->captures) {
		struct capture *capture = *moving;

		capture->definition =
			arena_printf(&tap->plan->arena, "$%s:%s", capture->name,
				     fetch_type(capture->field.size, capture->field.is_signed));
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
	return event_field_bytes(&capture->field, part->data, part->size, size);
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
