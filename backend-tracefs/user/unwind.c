#include "backend-tracefs/user/unwind.h"

#include "backend-tracefs/user/frame_rules.h"
#include "backend-tracefs/user/spaces.h"

/* DWARF's number for each of UNWIND_REGISTERS. */
static const uint8_t register_numbers[REGISTER_COUNT] = {
	0, 3, 2, 1, 4, 5, REGISTER_BP, REGISTER_SP, REGISTER_PC, 8, 9, 10, 11, 12, 13, 14, 15
};

static enum frame_step pop_return_address(struct frame *frame, uint64_t from)
{
	frame->registers[REGISTER_SP] = from + frame_word_size(frame);
	frame->was_interrupted = false;
	return frame_read(frame, from, &frame->registers[REGISTER_PC]) ? FRAME_STEPPED
								       : FRAME_UNREADABLE;
}

static enum frame_step follow_frame_pointer(struct frame *frame)
{
	uint64_t base = frame->registers[REGISTER_BP];

	if (!base)
		return FRAME_OUTERMOST;
	if (base < frame->registers[REGISTER_SP] ||
	    !frame_read(frame, base, &frame->registers[REGISTER_BP]))
		return FRAME_UNREADABLE;
	return pop_return_address(frame, base + frame_word_size(frame));
}

static enum frame_step step(const struct space *space, struct frame *frame)
{
	uint64_t within;
	/* A return address may be the start of the next function. */
	struct object *object = space_locate(
		space, frame->registers[REGISTER_PC] - !frame->was_interrupted, &within);
	enum frame_step result = object ? frame_rules_step(object, within, frame) : FRAME_NO_RULE;

	if (result != FRAME_NO_RULE)
		return result;

	const struct user_symbol *function =
		object && frame->was_interrupted ? object_symbol_at(object, within) : NULL;

	if (function && function->address == within)
		return pop_return_address(frame, frame->registers[REGISTER_SP]);
	return follow_frame_pointer(frame);
}

static bool is_code(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping && mapping->is_code;
}

size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity)
{
	struct frame frame = { .was_interrupted = true, .state = state };
	size_t depth = 0;

	if (state->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	for (int i = 0; i < REGISTER_COUNT; i++)
		frame.registers[register_numbers[i]] = state->registers[i];
	frame.stack_start = frame.registers[REGISTER_SP];
	/* Some of the kernel's own threads have registers, all zero. */
	if (!frame.registers[REGISTER_PC])
		return 0;
	frames[depth++] = frame.registers[REGISTER_PC];
	while (space && depth < capacity - 1) {
		enum frame_step result = step(space, &frame);

		if (result == FRAME_OUTERMOST)
			return depth;
		if (result != FRAME_STEPPED || !is_code(space, frame.registers[REGISTER_PC]))
			break;
		frames[depth++] = frame.registers[REGISTER_PC];
	}
	frames[depth++] = FRAME_MORE;
	return depth;
}
