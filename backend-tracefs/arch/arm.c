/*
 * arm.c - the A32 instruction set, with the EABI. Every instruction is one word.
 *
 * The kernel's uprobes know no Thumb: at a multiple of 4 they take it for A32, and damage it.
 */
#include <elf.h>
#include <endian.h>
#include <string.h>

#include "backend-tracefs/arch/encoding.h"
#include "backend-tracefs/arch/instruction_set.h"

/* DWARF's numbers, and perf's. */
enum {
	FP = 11,
	SP = 13,
	LR,
	PC
};

enum {
	ALWAYS = 14,
	NO_CONDITION,
	WORD = 4,
	PC_LEAD = 8 /* of the value that an instruction reads from it */
};

/* All but the first leave out the condition. */
static const struct encoding BLX_TO_THUMB = { 0xfe000000, 0xfa000000 },
			     B = { 0x0f000000, 0x0a000000 }, BL = { 0x0f000000, 0x0b000000 },
			     BX = { 0x0ffffff0, 0x012fff10 }, BLX = { 0x0ffffff0, 0x012fff30 },
			     MOVE_TO_PC = { 0x0ffffff0, 0x01a0f000 },
			     POP_PC = { 0x0fffffff, 0x049df004 }, POP = { 0x0fff0000, 0x08bd0000 },
			     LDM_PC = { 0x0e108000, 0x08108000 },
			     LDR_PC = { 0x0c50f000, 0x0410f000 },
			     MULTIPLE = { 0x0e400000, 0x08000000 },
			     SINGLE = { 0x0c000000, 0x04000000 },
			     MEDIA = { 0x0e000010, 0x06000010 }, DATA = { 0x0c000000, 0 },
			     CONTROL = { 0x0d900000, 0x01000000 },
			     EXTRA = { 0x0e000090, 0x00000090 },
			     MULTIPLY = { 0x0f0000f0, 0x00000090 },
			     UNPRIVILEGED = { 0x01200000, 0x00200000 },
			     MOVE_HALF = { 0x0fb00000, 0x03000000 },
			     NOP = { 0x0fffffff, 0x0320f000 }, CLZ = { 0x0fff0ff0, 0x016f0f10 },
			     EXTEND = { 0x0fa003f0, 0x06a00070 },
			     EXTRACT = { 0x0fa00070, 0x07a00050 },
			     LITERAL = { 0x0f3f0000, 0x051f0000 },
			     SHORT_LITERAL = { 0x0f6f0090, 0x014f0090 },
			     VECTOR_LITERAL = { 0x0f3f0e00, 0x0d1f0a00 },
			     ADR = { 0x0fff0000, 0x028f0000 },
			     LOAD_PAIR = { 0x0ff00fff, 0x01c000d0 },
			     LDM = { 0x0ff00000, 0x08900000 },
			     EXCLUSIVE = { 0x0f800ff0, 0x01800f90 },
			     VECTOR_DATA = { 0x0f000e10, 0x0e000a00 },
			     VECTOR_LOAD = { 0x0f300e00, 0x0d100a00 };

static const struct fetch *const flags_register = REGISTER("cpsr");
static const struct fetch *const register_fetches[] = {
	REGISTER("r0"), REGISTER("r1"), REGISTER("r2"),	 REGISTER("r3"),
	REGISTER("r4"), REGISTER("r5"), REGISTER("r6"),	 REGISTER("r7"),
	REGISTER("r8"), REGISTER("r9"), REGISTER("r10"), REGISTER("fp"),
	REGISTER("ip"), REGISTER("sp"), REGISTER("lr"),	 REGISTER("pc")
};

bool arm_condition_holds(uint32_t condition, uint64_t state)
{
	bool negative = state >> 31 & 1, zero = state >> 30 & 1, carry = state >> 29 & 1;
	bool overflow = state >> 28 & 1, at_least = negative == overflow;
	/* An odd condition is the opposite of the one before it, but the last two always hold. */
	const bool tests[] = { zero,	       carry,	 negative,	   overflow,
			       carry && !zero, at_least, at_least && !zero };

	return condition / 2 == sizeof(tests) || tests[condition / 2] != (condition & 1);
}

static uint32_t base_of(uint32_t word)
{
	return field(word, 16, 4);
}

static uint32_t result_of(uint32_t word)
{
	return field(word, 12, 4);
}

static bool kernel_takes_load_or_store(uint32_t word)
{
	bool writes_back = !field(word, 24, 1) || field(word, 21, 1);

	return !is(word, UNPRIVILEGED) && (base_of(word) != PC || !writes_back);
}

/* The common ones among those in the kernel's tables. It refuses any that those lack. */
static bool kernel_takes(uint32_t word)
{
	if (field(word, 28, 4) == NO_CONDITION)
		return is(word, BLX_TO_THUMB);
	if (is(word, B) || is(word, BL) || is(word, NOP))
		return true;
	if (is(word, BX) || is(word, BLX))
		return field(word, 0, 4) != PC;
	if (is(word, MULTIPLE))
		return base_of(word) != PC && field(word, LR, 2) != 3;
	if (is(word, MOVE_HALF) || is(word, CLZ) || is(word, EXTEND) || is(word, EXTRACT) ||
	    is(word, MULTIPLY))
		return true;
	if (is(word, SINGLE))
		return !is(word, MEDIA) && kernel_takes_load_or_store(word);
	if (is(word, EXTRA))
		return field(word, 5, 2) && kernel_takes_load_or_store(word);
	return is(word, DATA) && !is(word, CONTROL) &&
	       (result_of(word) != PC || is(word, MOVE_TO_PC));
}

static void describe_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
	if (is(word, B) || is(word, BL)) {
		instruction->target = address + PC_LEAD + WORD * signed_field(word, 0, 24);
		instruction->flow = is(word, BL) ? FLOW_CALL : FLOW_JUMP;
	} else if (is(word, BLX)) {
		instruction->flow = FLOW_INDIRECT_CALL;
	} else if (is(word, BX) || is(word, MOVE_TO_PC)) {
		instruction->flow = field(word, 0, 4) == LR ? FLOW_RETURN : FLOW_REGISTER;
		if (instruction->flow == FLOW_REGISTER)
			instruction->tested = register_fetches[field(word, 0, 4)];
	} else if (is(word, POP_PC)) {
		instruction->flow = FLOW_RETURN;
		instruction->popped = WORD;
	} else if (is(word, LDM_PC)) {
		instruction->flow = FLOW_RETURN;
		instruction->popped = WORD * __builtin_popcount(field(word, 0, 16));
		instruction->can_probe &= is(word, POP);
	} else if (is(word, LDR_PC) && !is(word, MEDIA)) {
		instruction->flow = FLOW_POINTER;
	}
	if (instruction->flow == FLOW_JUMP && instruction->is_conditional) {
		instruction->flow = FLOW_BRANCH;
		instruction->tested = flags_register;
		instruction->condition = field(word, 28, 4);
	}
}

static uint32_t word_at(const struct code_cursor *cursor, size_t offset)
{
	uint32_t word = 0;

	if (offset + sizeof(word) <= cursor->size)
		memcpy(&word, cursor->bytes + offset, sizeof(word));
	return le32toh(word);
}

/* Of a constant whose address one instruction takes for the next to load. 0 if it is not that. */
static unsigned size_loaded_by(uint32_t load, uint32_t from)
{
	if (base_of(load) != from)
		return 0;
	if (is(load, LDM))
		return WORD * __builtin_popcount(field(load, 0, 16));
	return is(load, LOAD_PAIR) ? 2 * WORD : 0;
}

/* Returns false for a reference to data among the code, of a size that is not known. */
static bool describe_literal(uint32_t word, const struct code_cursor *cursor,
			     struct instruction *instruction)
{
	uint32_t distance = field(word, 0, 8), size = WORD;
	bool is_ahead = field(word, 23, 1);

	if (is(word, ADR)) {
		uint32_t turn = 2 * field(word, 8, 4);

		distance = distance >> turn | (turn ? distance << (32 - turn) : 0);
		size = size_loaded_by(word_at(cursor, WORD), result_of(word));
	} else if (is(word, LITERAL)) {
		distance = field(word, 0, 12);
	} else if (is(word, VECTOR_LITERAL)) {
		distance *= WORD;
		size <<= field(word, 8, 1);
	} else if (is(word, SHORT_LITERAL) && field(word, 5, 2)) {
		distance = field(word, 8, 4) << 4 | field(word, 0, 4);
		size <<= !field(word, 20, 1);
	} else {
		/* A table of addresses follows a jump through one. */
		return !(is(word, LDR_PC) && !is(word, MEDIA) && base_of(word) == PC);
	}
	instruction->literal =
		(cursor->address + PC_LEAD + (is_ahead ? distance : -(int64_t)distance)) & -WORD;
	instruction->literal_size = size;
	return size;
}

static bool decode(struct code_cursor *cursor, struct instruction *instruction)
{
	uint32_t word = word_at(cursor, 0), condition = field(word, 28, 4);

	if (cursor->size < WORD || cursor->address % WORD)
		return false;
	*instruction = (struct instruction){ WORD, kernel_takes(word),
					     .is_conditional = condition < ALWAYS };
	if (is(word, BLX_TO_THUMB)) {
		instruction->flow = FLOW_CALL;
		instruction->target = cursor->address + PC_LEAD + WORD * signed_field(word, 0, 24) +
				      2 * (uint64_t)field(word, 24, 1);
	}
	if (condition == NO_CONDITION)
		return true;
	describe_flow(word, cursor->address, instruction);
	instruction->only_sets_vector = is(word, VECTOR_DATA) || is(word, VECTOR_LOAD);
	/* A probe there would make the store fail, and the program try again for ever. */
	if (instruction->flow == FLOW_RETURN || is(word, EXCLUSIVE))
		cursor->is_in_exclusive = is(word, EXCLUSIVE) && field(word, 20, 1);
	instruction->can_probe &= !cursor->is_in_exclusive;
	return describe_literal(word, cursor, instruction);
}

static const uint8_t register_numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, FP, 12, SP, LR, PC };

const struct instruction_set arm_instructions = {
	.title = "32-bit Arm",
	.word_size = WORD,
	.has_thumb = true,
	.decode = decode,
	.is_taken = arm_condition_holds,
	.breakpoint = 0xe7f001f0,
	.breakpoint_size = WORD,
	.lacks_single_step = true,
	.arguments = { REGISTER("r0"), REGISTER("r1"), REGISTER("r2"), REGISTER("r3"),
		       LOAD(REGISTER("sp"), 0), LOAD(REGISTER("sp"), 4), LOAD(REGISTER("sp"), 8),
		       LOAD(REGISTER("sp"), 12), LOAD(REGISTER("sp"), 16),
		       LOAD(REGISTER("sp"), 20) },
	.result = REGISTER("r0"),
	.link = REGISTER("lr"),
	.used_link = REGISTER("pc"), /* a return that pops it leaves it nowhere else */
	.sampled_registers = (1 << sizeof(register_numbers)) - 1,
	.register_numbers = register_numbers,
	.register_count = sizeof(register_numbers),
	.frame_pointer = FP,
	.stack_pointer = SP,
	.program_counter = PC,
	.return_address = LR,
	.address_mask = UINT32_MAX - 1,
};
