#include "backend-tracefs/capture/program_memory.h"

#include <sys/param.h>

#include "backend-tracefs/capture/companion.h"
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/route.h"

/* The kernel keeps only 32 bits of an offset. */
#define WITNESS_OF(word) AS(LOAD(word, INT32_MIN), STRING)

enum {
	/* A companion's kprobes run at every hit of every uprobe, and others need the rest. */
	MOST_WITNESSING_COMPANIONS = 16
};

struct program_witnesses {
	/* The words that end at the first byte and start after it: one lies wholly in its page. */
	const struct capture *ending, *following;
	const struct capture *last;
	unsigned word;
	bool loses_split_words; /* the copy is made a word at a time */
	/* Or else the companion's reads of the first byte and the last. */
	const struct tap *companion;
	const struct memory_capture *first_byte, *last_byte;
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

static const char *string_obstacle(struct plan *plan, UNUSED const void *tap)
{
	return system_lacks(plan->system, FEATURE_STRING_LENGTHS);
}

static const char *witnessing_companion_obstacle(struct plan *plan, const void *need)
{
	const struct tap *tap = need;

	if (plan->extends)
		return "a kprobe cannot be added to a run that has begun";
	if (!tap->own_companion && companion_count(plan) >= MOST_WITNESSING_COMPANIONS)
		return "too many places have one";
	if (companion_obstacle(plan))
		return companion_obstacle(plan);

	const struct tap *shared = tap->mark ? NULL : plan_find_tap(plan, companion_site(tap));

	return shared && shared->parts.count > 2 * MOST_WITNESSING_COMPANIONS
		       ? "too many reads have one"
		       : NULL;
}

enum {
	BY_STRING,
	BY_COMPANION
};

static const struct route routes[] = {
	[BY_STRING] = { "a string in the uprobe", string_obstacle },
	[BY_COMPANION] = { "a kprobe beside the uprobe", witnessing_companion_obstacle },
};

static void ask_companion(struct tap *tap, struct place place, uint32_t size,
			  struct program_witnesses *witnesses)
{
	DIAG(ignored);
	struct tap *companion = plan_own_companion(tap, NO_LOC, &ignored);

	if (!companion)
		return;
	place = (struct place){ companion_relay(tap, place.base), place.offset,
				.space = SPACE_USER };
	witnesses->companion = companion;
	witnesses->first_byte = tap_read(companion, place, 1, false);
	place.offset += size - 1;
	witnesses->last_byte = tap_read(companion, place, 1, false);
}

const struct program_witnesses *tap_witness_range(struct tap *tap, struct place place,
						  uint32_t size)
{
	static const struct route_list choices = { "zeros in a program's memory", routes,
						   COUNT_OF(routes) };
	struct program_witnesses *witnesses =
		arena_new(&tap->plan->arena, struct program_witnesses);
	int route = route_choose(tap->plan, &choices, tap);

	witnesses->loses_split_words = !tap_can_fetch_array(tap, place.space);
	if (route == BY_COMPANION)
		ask_companion(tap, place, size, witnesses);
	if (route != BY_STRING)
		return witnesses;
	witnesses->word = tap->plan->system->kernel.word_size;
	witnesses->ending = add_witness(tap, place, 1 - (int)witnesses->word);
	witnesses->following = add_witness(tap, place, 1);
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

static bool saw_word(const struct hit *hit, const struct capture *witness)
{
	uint32_t size;

	return !((uint32_t)hit_value(hit, witness) >> 16) || hit_bytes(hit, witness, &size);
}

static bool companion_saw(const struct hit *hit, const struct tap *companion,
			  const struct memory_capture *byte, uint64_t address)
{
	const struct hit *beside = companion ? companion_hit(companion, hit) : NULL;
	struct snapshot snapshot;

	return beside && hit_snapshot(beside, byte, &snapshot) && snapshot.address == address;
}

static bool has_nonzero(const uint8_t *bytes, uint32_t size)
{
	return size && (*bytes || memcmp(bytes, bytes + 1, size - 1) != 0);
}

static bool saw_first_page(const struct hit *hit, const struct program_witnesses *witnesses,
			   const struct snapshot *snapshot, uint32_t left_in_page)
{
	if (witnesses->following)
		return saw_word(hit, left_in_page > witnesses->word ? witnesses->following
								    : witnesses->ending);
	return has_nonzero(snapshot->bytes, MIN(snapshot->size, left_in_page)) ||
	       companion_saw(hit, witnesses->companion, witnesses->first_byte, snapshot->address);
}

static bool saw_second_page(const struct hit *hit, const struct program_witnesses *witnesses,
			    const struct snapshot *snapshot, uint32_t first)
{
	if (witnesses->last)
		return saw_word(hit, witnesses->last);
	return has_nonzero(snapshot->bytes + first, snapshot->size - first) ||
	       companion_saw(hit, witnesses->companion, witnesses->last_byte,
			     snapshot->address + snapshot->size - 1);
}

bool trim_to_witnessed(const struct hit *hit, const struct program_witnesses *witnesses,
		       struct snapshot *snapshot)
{
	uint32_t first = SMALLEST_PAGE - snapshot->address % SMALLEST_PAGE;

	if (first < snapshot->size && !saw_second_page(hit, witnesses, snapshot, first)) {
		snapshot->size = witnesses->loses_split_words ? first & -sizeof(uint64_t) : first;
		snapshot->fault_follows = true;
	}
	return saw_first_page(hit, witnesses, snapshot, first);
}
