#include "backend-tracefs/capture/memory.h"

#include <sys/param.h>

#include "backend-tracefs/capture/byte_range.h"
#include "backend-tracefs/capture/program_memory.h"

enum {
	LONG_TEXT = 200 /* characters. A filter's pattern may have 255. */
};

struct memory_capture {
	enum address_space space;
	int64_t offset;
	uint32_t size;
	bool is_text;
	const struct capture *base; /* NULL if `offset` is the whole address */
	const struct byte_range *bytes;
	/* If not 0, user memory is read with plain loads, which see the kernel's from here up. */
	uint64_t user_end;
	const struct capture *first_witness, *last_witness;
	const struct capture *witnessed_base; /* `base` again, if the witness is a part alone */
	const struct program_witnesses *in_program; /* in place of the other witnesses */
};

static const struct capture *add_witness(struct tap *tap, struct place place, uint32_t distance)
{
	place.offset += distance;
	/* A string in a carried part is always optional, so its absence must mean one thing. */
	bool may_be_long = place.space == SPACE_USER || place.carry || place.is_window;

	return tap_fetch_in(tap, may_be_long ? PART_WITNESS : PART_TEXT, place.carry,
			    AS(AT(place), STRING));
}

/* A 32-bit kernel starts at a multiple of 256 MiB, and Arm has its modules just below that. */
static uint64_t end_of_user_space(struct system *system)
{
	const uint64_t split = 256 << 20, modules = 16 << 20;

	if (system->kernel.word_size == sizeof(uint64_t))
		return UINT64_C(1) << 63;

	const struct kernel_symbol *start =
		kernel_symbols_find(system_symbols(system), NULL, "_stext");

	return start && start->address >= split ? (start->address & -split) - modules
						: 3 * (UINT64_C(1) << 30) - modules;
}

/* The kernel lets a filter follow no other type of pointer. */
void tap_expect_short_text(struct tap *tap, const char *field)
{
	const struct event_field *found = event_field_find(tap->event, field);

	if (found && !strcmp(found->c_type, "const char *") &&
	    system_has(tap->plan->system, FEATURE_EPROBE_FILTER))
		tap->short_text = found->name;
}

const char *long_text_filter(const struct tap *tap, const char *filter)
{
	struct arena *arena = &tap->plan->arena;
	char any[LONG_TEXT + 1] = "";
	const char *is_long = arena_printf(arena, "%s.ustring~\"%s*\"", tap->short_text,
					   (char *)memset(any, '?', LONG_TEXT));

	return filter ? arena_printf(arena, "(%s)&&%s", filter, is_long) : is_long;
}

static enum part_role role_of_copy(const struct tap *tap, struct place place, bool is_text)
{
	bool is_short = is_text && tap->short_text && place.space == SPACE_USER && !place.carry &&
			!place.offset && place.base->op == FETCH_FIELD &&
			!strcmp(place.base->name, tap->short_text);

	return is_short ? PART_LONG_TEXT : PART_DATA;
}

const struct memory_capture *tap_read(struct tap *tap, struct place place, uint32_t size,
				      bool is_text)
{
	struct memory_capture *memory = arena_new(&tap->plan->arena, struct memory_capture);

	*memory = (struct memory_capture){ place.space, place.offset, MIN(size, LARGEST_READ),
					   .is_text = is_text };
	if (place.base->op == FETCH_CONSTANT)
		memory->offset += place.base->number;
	else
		memory->base = tap_fetch_in(tap, PART_DATA, place.carry, AS_ADDRESS(place.base));
	if (tap->site.kind == SITE_PROGRAM) {
		memory->bytes = tap_fetch_bytes(tap, place, memory->size);
		memory->in_program = tap_witness_range(tap, place, memory->size);
		return memory;
	}
	if (place.space == SPACE_USER && system_lacks(tap->plan->system, FEATURE_FETCH_USER))
		memory->user_end = end_of_user_space(tap->plan->system);
	if (is_text || !place.is_surely_valid)
		memory->first_witness = add_witness(tap, place, 0);

	bool may_lack_witness =
		memory->first_witness && memory->first_witness->part->role == PART_WITNESS;

	if (may_lack_witness && memory->base)
		memory->witnessed_base =
			tap_fetch_beside(tap, memory->first_witness, AS_ADDRESS(place.base));
	if (!is_text && !place.is_surely_valid && size > sizeof(uint64_t))
		memory->last_witness = add_witness(tap, place, memory->size - 1);
	if (!is_text || may_lack_witness)
		memory->bytes = tap_fetch_bytes_in(tap, role_of_copy(tap, place, is_text), place,
						   memory->size);
	return memory;
}

/*
 * An empty string in user memory has length 0, like a fault. But a byte was set aside for it, and
 * the sentinel shows how many such bytes went unused.
 *
 * Before July 2023 the sentinel always says none. There the byte makes a record with no other
 * string one word longer, while a fault adds nothing, or two words for the text "(fault)".
 *
 * A kernel that cannot ask for user memory counts the NUL of every string, so 0 is a fault.
 */
static bool empty_strings_are_real(const struct hit *hit, const struct capture *witness)
{
	const struct hit_part *record = hit_part_of(hit, witness);
	uint32_t unused = (uint32_t)event_field_value(witness->part->sentinel, record->data) >> 16;
	uint32_t empty = 0, size;

	if (system_lacks(hit->run->plan->system, FEATURE_FETCH_USER))
		return false;
	if (!unused && witness->part->role == PART_WITNESS)
		return record->size == witness->part->format->fixed_size + sizeof(uint32_t);
	vec_each(other, &witness->part->captures)
		empty += (*other)->next_text && !hit_bytes(hit, *other, &size);
	return unused == empty;
}

static bool saw_memory(const struct hit *hit, const struct capture *witness)
{
	uint32_t size;

	return !hit_part_of(hit, witness)->data || hit_bytes(hit, witness, &size) ||
	       empty_strings_are_real(hit, witness);
}

static bool snapshot_witness(const struct hit *hit, const struct capture *witness,
			     struct snapshot *snapshot)
{
	snapshot->bytes = hit_bytes(hit, witness, &snapshot->size);
	if (snapshot->bytes)
		return true;
	snapshot->bytes = (const uint8_t *)"";
	snapshot->size = 1;
	return empty_strings_are_real(hit, witness);
}

static bool trim_to_readable(const struct hit *hit, const struct memory_capture *memory,
			     struct snapshot *snapshot)
{
	uint32_t in_first_page = SMALLEST_PAGE - snapshot->address % SMALLEST_PAGE;
	bool saw_first = saw_memory(hit, memory->first_witness);
	bool saw_last = memory->last_witness && saw_memory(hit, memory->last_witness);

	if (snapshot->size <= in_first_page)
		return saw_first || saw_last;
	if (!saw_last) {
		/* The copy is made a word at a time. */
		snapshot->size = in_first_page & -sizeof(uint64_t);
		snapshot->fault_follows = memory->last_witness;
	}
	if (saw_first || !saw_last)
		return saw_first;

	/* A window may start in a page that is not there. */
	uint32_t lost = MIN(roundup(in_first_page, sizeof(uint64_t)), snapshot->size);

	snapshot->address += lost;
	snapshot->bytes += lost;
	snapshot->size -= lost;
	return snapshot->size;
}

/* The pointer may have changed between two records, or the record may be another hit's. */
static bool witness_is_of_another_address(const struct hit *hit,
					  const struct memory_capture *memory)
{
	return memory->base && memory->witnessed_base &&
	       hit_part_of(hit, memory->witnessed_base)->data &&
	       hit_value(hit, memory->witnessed_base) != hit_value(hit, memory->base);
}

bool hit_snapshot(const struct hit *hit, const struct memory_capture *memory,
		  struct snapshot *snapshot)
{
	if (memory->base && !hit_part_of(hit, memory->base)->data)
		return false;
	*snapshot = (struct snapshot){
		.space = memory->space,
		.address = (memory->base ? (uint64_t)hit_value(hit, memory->base) : 0) +
			   memory->offset,
		.size = memory->size,
	};
	if (snapshot->address < SMALLEST_PAGE ||
	    (memory->user_end && snapshot->address >= memory->user_end) ||
	    witness_is_of_another_address(hit, memory))
		return false;
	if (memory->is_text && !memory->in_program && hit_part_of(hit, memory->first_witness)->data)
		return snapshot_witness(hit, memory->first_witness, snapshot);
	snapshot->bytes = hit_range(hit, memory->bytes);
	if (!snapshot->bytes)
		return false;
	if (memory->in_program)
		return trim_to_witnessed(hit, memory->in_program, snapshot);
	return memory->is_text || !memory->first_witness || trim_to_readable(hit, memory, snapshot);
}
