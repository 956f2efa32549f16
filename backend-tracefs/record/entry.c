#include "backend-tracefs/record/entry.h"

#include <sys/param.h>

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/offline/input/recording.h"

enum {
	IN_USER_SPACE = 1,
	ENDS_STRING = 2,
	FAULT_FOLLOWS = 4,
	IS_PATH = 8,
};

/* The file's numbers for questions. Facts follow, in the order of the setup's list. */
enum {
	SAVED_MEMORY,
	SAVED_SIGNAL,
	FIRST_SAVED_FACT
};

static const enum fact own_facts[FACT_COUNT] = {
	[FACT_TASK_PID] = FACT_PID, [FACT_TASK_PPID] = FACT_PPID,     [FACT_TASK_UID] = FACT_UID,
	[FACT_TASK_GID] = FACT_GID, [FACT_TASK_NAME] = FACT_EXECNAME,
};

struct answer answer_question(const struct firing *firing, enum fact fact, int64_t index)
{
	if (own_facts[fact] && index == firing->tid)
		fact = own_facts[fact];
	return (struct answer){ fact,
				.index = fact_infos[fact].shape == FACT_SHAPE_CALLED ? index : 0 };
}

const struct answer *answer_find(const answer_list *answers, unsigned question, int64_t index)
{
	vec_each(answer, answers)
		if (answer->question == question && answer->index == index)
			return answer;
	return NULL;
}

const char *answer_give(const struct answer *answer, union scalar_or_text *value)
{
	*value = answer->value;
	return answer->kind == ANSWER_FAILURE ? answer->value.text : NULL;
}

bool answer_read(const answer_list *answers, uint64_t address, void *bytes, size_t *size)
{
	vec_each(answer, answers) {
		uint64_t offset = address - answer->index;

		if (answer->question != ASK_MEMORY || offset > answer->size ||
		    (*size > answer->size - offset && answer->kind != ANSWER_LAST_BYTES))
			continue;
		*size = MIN(*size, answer->size - offset);
		memcpy(bytes, answer->value.text + offset, *size);
		return true;
	}
	return false;
}

static void put_stack(struct strbuf *out, struct stack_trace stack)
{
	wire_put(out, stack.depth);
	for (size_t i = 0; i < stack.depth; i++)
		wire_put_signed(out, stack.frames[i]);
}

static void put_answer(struct strbuf *out, const struct answer *answer)
{
	if (answer->question < FACT_COUNT)
		wire_put(out, FIRST_SAVED_FACT + answer->question - FIRST_HOST_FACT);
	else
		wire_put(out, answer->question == ASK_MEMORY ? SAVED_MEMORY : SAVED_SIGNAL);
	wire_put_signed(out, answer->index);
	wire_put(out, answer->kind);
	if (answer->kind == ANSWER_NUMBER)
		wire_put_signed(out, answer->value.integer);
	else if (answer->kind < ANSWER_BYTES)
		wire_put_text(out, answer->value.text);
	else
		wire_put_bytes(out, answer->value.text, answer->size);
}

void firing_write(struct strbuf *out, const struct firing *firing, uint64_t turn, uint64_t slots,
		  const answer_list *answers)
{
	unsigned slot_count = PROVIDER_SLOTS;

	while (slot_count && !firing->slots[slot_count - 1])
		slot_count--;
	wire_put_signed(out, firing->timestamp - turn);
	wire_put(out, firing->cpu);
	wire_put_signed(out, firing->tid);
	wire_put_signed(out, firing->error);
	wire_put(out, firing->slots[SLOT_FLAGS]);
	wire_put(out, slot_count);
	for (unsigned slot = 0; slot < slot_count; slot++)
		wire_put_signed(out, slots >> slot & 1 ? firing->slots[slot] : 0);
	wire_put(out, firing->snapshot_count);
	for (size_t i = 0; i < firing->snapshot_count; i++) {
		const struct snapshot *snapshot = &firing->snapshots[i];

		wire_put(out, (snapshot->space == SPACE_USER) * IN_USER_SPACE |
				      (snapshot->space == SPACE_PATHS) * IS_PATH |
				      snapshot->ends_string * ENDS_STRING |
				      snapshot->fault_follows * FAULT_FOLLOWS);
		wire_put_signed(out, snapshot->address);
		wire_put_bytes(out, snapshot->bytes, snapshot->size);
	}
	put_stack(out, firing->stack);
	put_stack(out, firing_ustack(firing));
	vec_each(answer, answers)
		put_answer(out, answer);
}

static void take_snapshots(struct saved_firing *saved, struct cursor *cursor)
{
	saved->snapshots.count = 0;
	for (size_t count = wire_take_count(cursor); count && !cursor->has_failed; count--) {
		uint64_t flags = wire_take(cursor), address = wire_take_signed(cursor);
		struct span bytes = wire_take_bytes(cursor);

		vec_push(&saved->snapshots,
			 (struct snapshot){ flags & IS_PATH	    ? SPACE_PATHS
					    : flags & IN_USER_SPACE ? SPACE_USER
								    : SPACE_KERNEL,
					    address, (const uint8_t *)bytes.at, span_length(bytes),
					    flags & ENDS_STRING, flags & FAULT_FOLLOWS });
	}
	saved->firing.snapshots = saved->snapshots.items;
	saved->firing.snapshot_count = saved->snapshots.count;
}

static size_t take_frames(struct saved_firing *saved, struct cursor *cursor)
{
	size_t depth = wire_take_count(cursor);

	for (size_t i = 0; i < depth; i++)
		vec_push(&saved->frames, wire_take_signed(cursor));
	return depth;
}

static void take_stacks(struct saved_firing *saved, struct cursor *cursor)
{
	struct firing *firing = &saved->firing;

	saved->frames.count = 0;
	firing->stack.depth = take_frames(saved, cursor);
	firing->ustack.depth = take_frames(saved, cursor);
	firing->stack.frames = saved->frames.items;
	firing->ustack.frames =
		firing->ustack.depth ? saved->frames.items + firing->stack.depth : NULL;
}

/* The VM would take a number for the address of a string. */
static bool suits_question(const struct answer *answer)
{
	if (answer->question == FACT_COUNT)
		return true;
	if (answer->question == ASK_MEMORY || answer->kind >= ANSWER_BYTES)
		return answer->question == ASK_MEMORY && answer->kind >= ANSWER_BYTES;
	return answer->kind == ANSWER_FAILURE ||
	       (answer->kind == ANSWER_TEXT) ==
		       (answer->question < FACT_COUNT && fact_is_text(answer->question));
}

static struct answer take_answer(struct cursor *cursor, const struct setup *setup)
{
	size_t question = wire_take_below(cursor, FIRST_SAVED_FACT + setup->facts.count);
	struct answer answer = { .index = wire_take_signed(cursor) };

	if (question < FIRST_SAVED_FACT)
		answer.question = question == SAVED_MEMORY ? ASK_MEMORY : ASK_SIGNAL;
	else
		answer.question = setup->facts.items[question - FIRST_SAVED_FACT];
	answer.kind = wire_take_below(cursor, ANSWER_KINDS);
	if (answer.kind == ANSWER_NUMBER) {
		answer.value.integer = wire_take_signed(cursor);
	} else if (answer.kind < ANSWER_BYTES) {
		answer.value.text = wire_take_text(cursor);
	} else {
		struct span bytes = wire_take_bytes(cursor);

		answer.value.text = bytes.at;
		answer.size = span_length(bytes);
	}
	cursor->has_failed |= !suits_question(&answer);
	return answer;
}

void firing_read(struct saved_firing *saved, struct cursor *cursor, uint64_t turn,
		 const struct setup *setup)
{
	struct firing *firing = &saved->firing;

	firing->timestamp = turn + wire_take_signed(cursor);
	firing->cpu = wire_take_below(cursor, MAX_CPUS);
	firing->tid = wire_take_signed(cursor);
	firing->error = wire_take_signed(cursor);
	firing->slots[SLOT_FLAGS] = wire_take(cursor);
	memset(firing->slots, 0, saved->slot_count * sizeof(*firing->slots));
	saved->slot_count = wire_take_below(cursor, PROVIDER_SLOTS + 1);
	for (size_t slot = 0; slot < saved->slot_count; slot++)
		firing->slots[slot] = wire_take_signed(cursor);
	take_snapshots(saved, cursor);
	take_stacks(saved, cursor);
	saved->answers.count = 0;
	while (wire_has_more(cursor))
		vec_push(&saved->answers, take_answer(cursor, setup));
}

void saved_firing_free(struct saved_firing *saved)
{
	vec_free(&saved->answers);
	vec_free(&saved->snapshots);
	vec_free(&saved->frames);
}
