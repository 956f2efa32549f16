#include "backend-tracefs/offline/text/task_state.h"

#include <sys/param.h>

/* A set of letters has a bit for each of these, so the first nine are the state's own bits. */
static const char known[] = "SDTtXZPI+xWNKnR";

enum {
	SLEEPING = 1 << 0,
	DEAD = 1 << 4,
	ZOMBIE = 1 << 5,
	PARKED = 1 << 6,
	IDLE = 1 << 7,
	PREEMPTED = 1 << 8,
	STATE_BITS = (1 << 9) - 1,
	LETTER_SMALL_X = 1 << 9,
	LETTER_W = 1 << 10,
	LETTER_N = 1 << 11, /* with D, idle */
	LETTER_R = 1 << 14,
	FROM_TRACE_CMD = 1 << 15,
};

bool take_state_letters(struct span *text, bool is_from_trace_cmd, uint64_t *letters)
{
	*letters = is_from_trace_cmd ? FROM_TRACE_CMD : 0;
	do {
		const char *letter = span_is_empty(*text) ? NULL : strchr(known, *text->at);

		if (!letter || !*letter || *letter == '+')
			return false;
		*letters |= UINT64_C(1) << (letter - known);
		text->at++;
	} while (span_take(text, "|"));
	if (span_take(text, "+"))
		*letters |= PREEMPTED;
	return true;
}

/* Only a trace-cmd that uses the kernel's own letters prints these. */
static bool has_kernels_letters(const struct state_clues *clues)
{
	return clues->trace_cmd_letters & (PARKED | IDLE | PREEMPTED);
}

/* An older kernel never reports these bits alone. */
static bool is_4_14_or_later(const struct state_clues *clues)
{
	return clues->is_one_bit_high || (clues->trace_cmd_letters & (LETTER_W | DEAD | ZOMBIE));
}

static bool goes_by_position(const struct state_clues *clues)
{
	return !has_kernels_letters(clues) && is_4_14_or_later(clues);
}

bool task_state_note(struct state_clues *clues, uint64_t letters, bool is_idle_task)
{
	uint64_t state = letters & ~(uint64_t)(FROM_TRACE_CMD | LETTER_R);
	struct state_clues before = *clues;

	if ((letters & FROM_TRACE_CMD) && powerof2(state))
		clues->trace_cmd_letters |= state;
	clues->is_one_bit_high |= is_idle_task && state == SLEEPING;
	return clues->is_one_bit_high != before.is_one_bit_high ||
	       goes_by_position(clues) != goes_by_position(&before);
}

static uint64_t decode_by_position(uint64_t letters)
{
	return (letters & (DEAD - 1)) | (letters & ZOMBIE ? DEAD : 0) |
	       (letters & DEAD ? ZOMBIE : 0) | (letters & LETTER_SMALL_X ? PARKED : 0) |
	       (letters & LETTER_W ? IDLE : 0);
}

static uint64_t decode_by_name(uint64_t letters)
{
	if (letters & LETTER_N)
		return IDLE;
	return (letters & STATE_BITS) | (letters & LETTER_SMALL_X ? DEAD : 0);
}

uint64_t task_state_decode(const struct state_clues *clues, uint64_t letters)
{
	bool is_by_position = (letters & FROM_TRACE_CMD) && goes_by_position(clues);
	uint64_t state = is_by_position ? decode_by_position(letters) : decode_by_name(letters);

	return clues->is_one_bit_high && state != PREEMPTED ? state >> 1 : state;
}

const char *task_state_doubt(const struct state_clues *clues)
{
	uint64_t seen = clues->trace_cmd_letters;

	if (clues->is_one_bit_high)
		return "its kernel reports prev_state one bit too high; that is corrected, but a "
		       "kernel thread that goes idle cannot be told from one that is preempted";
	if ((seen & (DEAD | ZOMBIE)) && !(seen & LETTER_W) && !has_kernels_letters(clues))
		return "it does not show which letters trace-cmd has for prev_state, so dead (16) "
		       "and zombie (32) may be swapped";
	return NULL;
}
