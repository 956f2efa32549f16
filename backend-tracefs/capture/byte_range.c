#include "backend-tracefs/capture/byte_range.h"

#include <sys/param.h>

enum {
	LONGEST_ARRAY = 64,
	/* With a field for each, this many of the longest fetches fit in one event. */
	MOST_ELEMENTS = 32
};

struct byte_range {
	uint8_t *joined; /* room for all the pieces */
	size_t count;
	const struct capture **pieces;
};

/* The type that covers the most of `size` bytes. */
static fetch_type largest_type(uint32_t size, uint32_t widest, uint32_t longest)
{
	uint32_t element = size >= widest ? widest : 1;

	if (size <= widest && powerof2(size))
		return BITS(size, 0);
	return BITS(element, MIN(size / element, longest));
}

const struct byte_range *tap_fetch_bytes_in(struct tap *tap, enum part_role role,
					    struct place place, uint32_t size)
{
	struct arena *arena = &tap->plan->arena;
	bool has_arrays = tap_can_fetch_array(tap, place.space);
	bool is_bytewise = has_arrays && tap->site.kind == SITE_PROGRAM &&
			   system_arch(tap->plan->system)->loses_split_words;
	uint32_t widest = is_bytewise ? 1 : sizeof(uint64_t);
	uint32_t longest = has_arrays ? LONGEST_ARRAY : MOST_ELEMENTS;
	struct byte_range range = { arena_alloc(arena, size), 0,
				    arena_array(arena, const struct capture *,
						size / (widest * longest) + 2) };

	for (uint32_t step; size; size -= step, place.offset += step) {
		fetch_type type = largest_type(size, widest, longest);

		step = fetch_width(type) * MAX(fetch_length(type), 1);
		range.pieces[range.count++] =
			tap_fetch_in(tap, role, place.carry, AS(AT(place), type));
	}
	return arena_copy(arena, &range, sizeof(range));
}

const struct byte_range *tap_fetch_bytes(struct tap *tap, struct place place, uint32_t size)
{
	return tap_fetch_bytes_in(tap, PART_DATA, place, size);
}

const uint8_t *hit_range(const struct hit *hit, const struct byte_range *range)
{
	uint8_t *end = range->joined;

	for (size_t i = 0; i < range->count; i++) {
		const struct event_field *field = &range->pieces[i]->field;
		const uint8_t *record = hit_part_of(hit, range->pieces[i])->data;

		if (!record)
			return NULL;
		if (range->count == 1)
			return record + field->offset;
		end = mempcpy(end, record + field->offset, field->size);
	}
	return range->joined;
}
