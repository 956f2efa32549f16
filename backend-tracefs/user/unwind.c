#include "backend-tracefs/user/unwind.h"

#include <string.h>

#include "backend-tracefs/user/frame_rules.h"
#include "backend-tracefs/user/go.h"
#include "backend-tracefs/user/instructions.h"

static uint64_t program_counter(const struct frame *frame)
{
	return frame->registers[frame->code->program_counter];
}

static enum frame_step return_to(struct frame *frame, uint64_t address)
{
	frame->registers[frame->code->program_counter] = address & frame->code->address_mask;
	frame->was_interrupted = false;
	return FRAME_STEPPED;
}

static enum frame_step pop_return_address(struct frame *frame, uint64_t from)
{
	uint64_t address;

	frame->registers[frame->code->stack_pointer] = from + frame_word_size(frame);
	return frame_read(frame, from, &address) ? return_to(frame, address) : FRAME_UNREADABLE;
}

static enum frame_step follow_frame_pointer(struct frame *frame)
{
	const struct instruction_set *code = frame->code;
	uint64_t base = frame->registers[code->frame_pointer];

	if (!base)
		return FRAME_OUTERMOST;
	if (base < frame->registers[code->stack_pointer] ||
	    !frame_read(frame, base, &frame->registers[code->frame_pointer]))
		return FRAME_UNREADABLE;
	/* Only a call that pushes the return address puts it at the very top of the frame. */
	frame->has_lost_stack = !code->call_size;
	return pop_return_address(frame, base + frame_word_size(frame));
}

static bool is_at_signal_return(const struct space *space, const struct frame *frame)
{
	const char *name = frame->code->signal_return;
	uint64_t within;
	struct object *object = name ? space_locate(space, program_counter(frame), &within) : NULL;
	const struct user_symbol *function = object ? object_symbol_at(object, within) : NULL;

	return function && !strcmp(function->name, name);
}

static enum frame_step leave_signal_frame(struct frame *frame)
{
	const struct instruction_set *code = frame->code;
	uint64_t saved = frame->registers[code->stack_pointer] + code->signal_registers;

	for (unsigned i = 0; i < code->register_count; i++)
		if (frame->has_lost_stack ||
		    !frame_read(frame, saved + i * sizeof(saved), &frame->registers[i]))
			return FRAME_UNREADABLE;
	frame->was_interrupted = true;
	return FRAME_STEPPED;
}

static enum frame_step step(const struct space *space, struct frame *frame)
{
	const struct instruction_set *code = frame->code;
	uint64_t within;
	/* A return address may be the start of the next function. */
	struct object *object =
		space_locate(space, program_counter(frame) - !frame->was_interrupted, &within);

	if (is_at_signal_return(space, frame))
		return leave_signal_frame(frame);

	enum frame_step result = object && !frame->has_lost_stack
					 ? frame_rules_step(object, within, frame)
					 : FRAME_NO_RULE;

	if (result != FRAME_NO_RULE)
		return result;

	const struct user_symbol *function =
		object && frame->was_interrupted ? object_symbol_at(object, within) : NULL;

	/* Before the prologue and after the epilogue, the frame pointer is the caller's. */
	if (!function || (within > function_entry(object, function->address) &&
			  !instruction_is_return(object, within)))
		return follow_frame_pointer(frame);
	return code->call_size ? pop_return_address(frame, frame->registers[code->stack_pointer])
			       : return_to(frame, frame->registers[code->return_address]);
}

static bool is_code(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping && mapping->is_code;
}

size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity)
{
	const struct instruction_set *code = instruction_set_native();
	struct frame frame = { code, .was_interrupted = true, .state = state };
	size_t depth = 0;

	if (state->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	for (unsigned i = 0; i < code->register_count; i++)
		frame.registers[code->register_numbers[i]] = state->registers[i];
	frame.stack_start = frame.registers[code->stack_pointer];
	/* Some of the kernel's own threads have registers, all zero. */
	if (!program_counter(&frame))
		return 0;
	frames[depth++] = program_counter(&frame);
	/* A 32-bit Arm program has no one layout of frames. */
	if (state->abi == PERF_SAMPLE_REGS_ABI_32 && !code->call_size)
		space = NULL;
	while (space && depth < capacity - 1) {
		enum frame_step result = step(space, &frame);

		if (result == FRAME_OUTERMOST)
			return depth;
		if (result != FRAME_STEPPED || !is_code(space, program_counter(&frame)))
			break;
		frames[depth++] = program_counter(&frame);
	}
	frames[depth++] = FRAME_MORE;
	return depth;
}
