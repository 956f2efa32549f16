#include "backend-tracefs/user/unwind.h"

#include <string.h>

#include "backend-tracefs/user/arm_unwind.h"
#include "backend-tracefs/user/go.h"
#include "backend-tracefs/user/instructions.h"

struct walk {
	const struct space *space;
	struct frame frame;
	uint64_t *frames;
	size_t depth, capacity;
	struct unwind_guess *guess; /* or NULL */
	size_t guess_depth;
	bool needs_files;
	bool is_on_chain; /* the frame pointer came from a frame, and is not just any register */
};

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

static enum frame_step follow_frame_pointer(struct walk *walk)
{
	struct frame *frame = &walk->frame;
	const struct instruction_set *code = frame->code;
	uint64_t base = frame->registers[code->frame_pointer];

	if (!base)
		return walk->is_on_chain ? FRAME_OUTERMOST : FRAME_UNREADABLE;
	walk->is_on_chain = true;
	base += code->frame_record;
	if (base < frame->registers[code->stack_pointer] ||
	    !frame_read(frame, base, &frame->registers[code->frame_pointer]))
		return FRAME_UNREADABLE;
	/* arm64 does not put the return address at the very top of the frame. */
	frame->has_lost_stack = !code->call_size && !code->frame_record;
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
		    !frame_read(frame, saved + i * sizeof(saved),
				&frame->registers[code->register_numbers[i]]))
			return FRAME_UNREADABLE;
	frame->was_interrupted = true;
	return FRAME_STEPPED;
}

/* Go always keeps frame pointers. */
static bool has_go_code(struct object *object)
{
	GElf_Shdr header;

	if (!object->is_checked_for_go)
		object->has_go_code = object_section(object, ".note.go.buildid", &header);
	object->is_checked_for_go = true;
	return object->has_go_code;
}

static void note_guess(struct walk *walk, struct object *object)
{
	if (!walk->guess || walk->guess->is_present || !object ||
	    object->code != walk->frame.code || !*object_build_id(object) || has_go_code(object))
		return;
	*walk->guess = (struct unwind_guess){ true, .frame = walk->frame,
					      .elf_machine = object->header.e_machine };
	walk->guess_depth = walk->depth;
}

static bool is_in_missing_file(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping && mapping->object && !mapping->object->elf;
}

static enum frame_step step(struct walk *walk)
{
	const struct space *space = walk->space;
	struct frame *frame = &walk->frame;
	const struct instruction_set *code = frame->code;
	uint64_t within;
	/* A return address may be the start of the next function. */
	struct object *object =
		space_locate(space, program_counter(frame) - !frame->was_interrupted, &within);

	if (walk->needs_files && is_in_missing_file(space, program_counter(frame)))
		return FRAME_UNREADABLE;
	if (is_at_signal_return(space, frame))
		return leave_signal_frame(frame);

	enum frame_step result = object && !frame->has_lost_stack
					 ? frame_rules_step(object, within, frame)
					 : FRAME_NO_RULE;

	if (result != FRAME_NO_RULE)
		return result;
	note_guess(walk, object);
	/* A 32-bit Arm program has no one layout of frames. */
	if (code == &arm_instructions)
		return object && object->code == code ? arm_unwind_step(object, within, frame)
						      : FRAME_UNREADABLE;

	const struct user_symbol *function =
		object && frame->was_interrupted ? object_symbol_at(object, within) : NULL;

	/* Before the prologue and after the epilogue, the frame pointer is the caller's. */
	if (!function || (within > function_entry(object, function->address) &&
			  !instruction_is_return(object, within)))
		return follow_frame_pointer(walk);
	return code->call_size ? pop_return_address(frame, frame->registers[code->stack_pointer])
			       : return_to(frame, frame->registers[code->return_address]);
}

static bool is_code(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	return mapping && mapping->is_code;
}

static size_t walk_on(struct walk *walk)
{
	while (walk->space && walk->depth < walk->capacity - 1) {
		enum frame_step result = step(walk);

		if (result == FRAME_OUTERMOST)
			return walk->depth;
		if (result != FRAME_STEPPED || !is_code(walk->space, program_counter(&walk->frame)))
			break;
		walk->frames[walk->depth++] = program_counter(&walk->frame);
	}
	walk->frames[walk->depth++] = FRAME_MORE;
	return walk->depth;
}

/* A 64-bit kernel gives the registers of a 32-bit program in the places of its own. */
static struct frame first_frame(const struct user_state *state)
{
	const struct instruction_set *native = instruction_set_native();
	const struct instruction_set *code =
		state->abi == PERF_SAMPLE_REGS_ABI_32 && native->compat ? native->compat : native;
	struct frame frame = { code, .was_interrupted = true, .state = state };

	for (unsigned i = 0; i < native->register_count; i++) {
		if (native->register_numbers[i] == native->program_counter)
			frame.registers[code->program_counter] = state->registers[i];
		else if (i < code->register_count)
			frame.registers[code->register_numbers[i]] = state->registers[i];
	}
	frame.stack_start = frame.registers[code->stack_pointer];
	return frame;
}

size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity, struct unwind_guess *guess)
{
	if (guess)
		guess->is_present = false;
	if (state->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;

	struct walk walk = { space, first_frame(state), frames, .capacity = capacity, guess };

	/* Some of the kernel's own threads have registers, all zero. */
	if (!program_counter(&walk.frame))
		return 0;
	frames[walk.depth++] = program_counter(&walk.frame);
	walk_on(&walk);
	if (guess)
		guess->later_frames = walk.depth - walk.guess_depth;
	return walk.depth;
}

size_t unwind_from(const struct space *space, struct frame frame, uint64_t *frames, size_t depth)
{
	return walk_on(&(struct walk){ space, frame, frames, depth, MOST_USER_FRAMES,
				       .needs_files = true });
}

const char *user_stack_fact(struct stack_trace stack, enum fact fact, int64_t *value)
{
	size_t needed = fact == FACT_UCALLER && stack.depth > 2 ? 2 : stack.depth;

	if (needed && stack.frames[needed - 1] == FRAME_LOST)
		return "the user stack was lost";
	if (needed && stack.frames[needed - 1] == FRAME_MORE)
		return "the user stack cannot be followed that far (-x ustackbytes may help)";
	if (fact == FACT_UCALLER)
		*value = stack.depth > 1 ? stack.frames[1] : 0;
	else
		*value = stack.depth;
	return NULL;
}
