#include "backend-tracefs/capture/program_memory.h"

#include <sys/param.h>

#include "backend-tracefs/capture/memory.h"

/* Added to any pointer, text or small number, it gives an address that no process has. */
#define FAR_AWAY 0x5bad000000000000
#define WITNESS_OF(pointer) AS(LOAD(pointer, FAR_AWAY), STRING)
#define CONTROL WITNESS_OF(CONSTANT(0))

struct program_witnesses {
	/* The words that end and start at the first byte: one of them lies wholly in its page. */
	const struct capture *ending, *starting;
	const struct capture *last;
	/* A string that always fails. In kernels older than mid-2023 even that keeps its length. */
	const struct capture *control;
};

static const struct capture *add_witness(struct tap *tap, struct place place, int64_t distance)
{
	place.offset += distance;
	return tap_fetch(tap, WITNESS_OF(AT(place)));
}

int program_witness_room(const struct tap *tap, struct place place)
{
	place.offset += LARGEST_READ;
	return tap_room_after(tap, WITNESS_OF(AT(place)));
}

const struct program_witnesses *tap_witness_range(struct tap *tap, struct place place,
						  uint32_t size)
{
	struct program_witnesses *witnesses =
		arena_new(&tap->plan->arena, struct program_witnesses);

	witnesses->control = tap_fetch(tap, CONTROL);
	witnesses->ending = add_witness(tap, place, 1 - (int64_t)sizeof(uint64_t));
	witnesses->starting = add_witness(tap, place, 0);
	witnesses->last = add_witness(tap, place, size - 1);
	return witnesses;
}

/* The thread's name is what has room set aside. */
void tap_end_witnesses(struct tap *tap)
{
	bool has_witnesses = false;

	vec_each(capture, &tap->parts.items[0]->captures)
		has_witnesses |= fetch_kind((*capture)->fetch->type) == FETCH_STRING;
	if (has_witnesses)
		tap_fetch(tap, AS(TASK_NAME, STRING));
}

static bool has_no_length(const struct hit *hit, const struct capture *witness)
{
	return !((uint32_t)hit_value(hit, witness) >> 16);
}

static bool saw_word(const struct hit *hit, const struct capture *witness)
{
	uint32_t size;

	return has_no_length(hit, witness) || hit_bytes(hit, witness, &size);
}

static bool has_nonzero(const uint8_t *bytes, uint32_t size)
{
	return size && (*bytes || memcmp(bytes, bytes + 1, size - 1) != 0);
}

bool trim_to_witnessed(const struct hit *hit, const struct program_witnesses *witnesses,
		       struct snapshot *snapshot)
{
	uint32_t first = MIN(snapshot->size, SMALLEST_PAGE - snapshot->address % SMALLEST_PAGE);
	bool is_witnessed = has_no_length(hit, witnesses->control);
	bool saw_first = is_witnessed ? saw_word(hit, witnesses->starting) ||
						saw_word(hit, witnesses->ending)
				      : has_nonzero(snapshot->bytes, first);
	bool saw_rest = is_witnessed ? saw_word(hit, witnesses->last)
				     : has_nonzero(snapshot->bytes + first, snapshot->size - first);

	if (first < snapshot->size && !saw_rest) {
		snapshot->size = first;
		snapshot->fault_follows = true;
	}
	return saw_first;
}
