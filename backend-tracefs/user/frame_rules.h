/* frame_rules.h - finds a frame's caller from an object's .eh_frame. */
#pragma once

#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/user/object.h"

struct frame {
	const struct instruction_set *code;
	uint64_t registers[MOST_REGISTERS]; /* by DWARF's numbers */
	bool has_lost_stack;		    /* the stack pointer is only a lower bound */
	bool was_interrupted;		    /* its PC is not a return address */
	const struct user_state *state;
	uint64_t stack_start; /* the address of the state's copy */
};

enum frame_step {
	FRAME_STEPPED,
	FRAME_OUTERMOST,
	FRAME_NO_RULE,
	FRAME_UNREADABLE
};

enum frame_height {
	FRAME_UNKNOWN,
	FRAME_BARE, /* the stack is as the call left it */
	FRAME_BUILT
};

/* Turns a frame, whose code is at `address` in the object, into its caller's. */
enum frame_step frame_rules_step(struct object *object, uint64_t address, struct frame *frame);
enum frame_height frame_rules_height(struct object *object, uint64_t address);
/* The size of the code whose rules start at an address, or 0 if none do. */
uint64_t frame_rules_extent(struct object *object, uint64_t start);
/* The nearest such start that is at or before an address, or after it; or 0. */
uint64_t frame_rules_start_before(struct object *object, uint64_t address);
uint64_t frame_rules_start_after(struct object *object, uint64_t address);
void frame_rules_free(struct frame_rules *rules);

/* Reads a word of the process's size. Returns false for one that the copy does not hold. */
bool frame_read(const struct frame *frame, uint64_t address, uint64_t *word);
static inline unsigned frame_word_size(const struct frame *frame)
{
	return frame->state->abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
}
