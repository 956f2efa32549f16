/* arm64.c - the A64 instruction set, with the standard ABI. Every instruction is one word. */
#include <elf.h>
#include <endian.h>
#include <string.h>

#include "backend-tracefs/arch/encoding.h"
#include "backend-tracefs/arch/instruction_set.h"

/* DWARF's numbers, and perf's. */
enum {
	FP = 29,
	LR,
	SP,
	PC
};

enum {
	PAGE_BITS = 12
};

static const struct encoding B = { 0xfc000000, 0x14000000 }, B_COND = { 0xff000000, 0x54000000 },
			     BC_COND = { 0xff000010, 0x54000010 }, CBZ = { 0x7e000000, 0x34000000 },
			     TBZ = { 0x7e000000, 0x36000000 }, RET = { 0xfffff000, 0xd65f0000 },
			     BR = { 0xfefff000, 0xd61f0000 }, ADR = { 0x9f000000, 0x10000000 },
			     ADRP = { 0x9f000000, 0x90000000 }, ADD = { 0xffc00000, 0x91000000 },
			     LITERAL = { 0x3b000000, 0x18000000 },
			     PREFETCH = { 0xff000000, 0xd8000000 },
			     EXCLUSIVE = { 0x3f800000, 0x08000000 },
			     LOAD_EXCLUSIVE = { 0x3fc00000, 0x08400000 },
			     BY_REGISTER = { 0xfe000000, 0xd6000000 },
			     BY_PLAIN_REGISTER = { 0xff9ffc1f, 0xd61f0000 },
			     EXCEPTION = { 0xff000000, 0xd4000000 },
			     SET_STATE = { 0xfff8f01f, 0xd500401f },
			     MSR = { 0xfff00000, 0xd5100000 }, HINT = { 0xfffff01f, 0xd503201f },
			     READ_DAIF = { 0xffffffe0, 0xd53b4220 };

static const struct encoding BL = { 0xfc000000, 0x94000000 }, BLR = { 0xfefff000, 0xd63f0000 },
			     ADD_REGISTERS = { 0xff000000, 0x8b000000 };
/* A stub of the PLT is adrp x16; ldr x17, [x16, N]; add x16, x16, N; br x17. */
static const struct encoding STUB_LOAD = { 0xffc003ff, 0xf9400211 },
			     STUB_ADD = { 0xffc003ff, 0x91000210 },
			     STUB_JUMP = { 0xffffffff, 0xd61f0220 };

static const struct fetch *const flags_register = REGISTER("pstate");
static const struct fetch *const register_fetches[] = {
	REGISTER("x0"),	 REGISTER("x1"),  REGISTER("x2"),  REGISTER("x3"),  REGISTER("x4"),
	REGISTER("x5"),	 REGISTER("x6"),  REGISTER("x7"),  REGISTER("x8"),  REGISTER("x9"),
	REGISTER("x10"), REGISTER("x11"), REGISTER("x12"), REGISTER("x13"), REGISTER("x14"),
	REGISTER("x15"), REGISTER("x16"), REGISTER("x17"), REGISTER("x18"), REGISTER("x19"),
	REGISTER("x20"), REGISTER("x21"), REGISTER("x22"), REGISTER("x23"), REGISTER("x24"),
	REGISTER("x25"), REGISTER("x26"), REGISTER("x27"), REGISTER("x28"), REGISTER("x29"),
	REGISTER("x30"), CONSTANT(0)
};

/* nop, bti, and those that sign or strip a pointer. */
static bool is_steppable_hint(uint32_t word)
{
	static const uint8_t steppable[] = { 0, 7, 8, 10, 24, 25, 26, 27, 32, 34, 36, 38 };

	return memchr(steppable, field(word, 5, 7), sizeof(steppable));
}

/* The kernel steps an instruction away from its place, or acts a plain branch out. */
static bool kernel_takes(uint32_t word)
{
	if (is(word, BY_REGISTER))
		return is(word, BY_PLAIN_REGISTER);
	if (is(word, HINT))
		return is_steppable_hint(word);
	return !is(word, BC_COND) && !is(word, EXCEPTION) && !is(word, SET_STATE) &&
	       !is(word, MSR) && !is(word, READ_DAIF) && !is(word, LITERAL) && !is(word, EXCLUSIVE);
}

static void describe_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
	if (is(word, RET)) {
		instruction->flow = FLOW_RETURN;
	} else if (is(word, BR)) {
		instruction->flow = FLOW_REGISTER;
		instruction->tested = register_fetches[field(word, 5, 5)];
	} else if (is(word, BLR)) {
		instruction->flow = FLOW_INDIRECT_CALL;
	} else if (is(word, B) || is(word, BL)) {
		instruction->flow = is(word, B) ? FLOW_JUMP : FLOW_CALL;
		instruction->target = address + 4 * signed_field(word, 0, 26);
	} else if (is(word, B_COND) || is(word, CBZ) || is(word, TBZ)) {
		instruction->flow = FLOW_BRANCH;
		instruction->target = address + 4 * signed_field(word, 5, is(word, TBZ) ? 14 : 19);
		instruction->tested =
			is(word, B_COND) ? flags_register : register_fetches[field(word, 0, 5)];
		instruction->condition = word;
	}
}

static void describe_addresses(uint32_t word, struct code_cursor *cursor,
			       struct instruction *instruction)
{
	uint64_t distance = signed_field(word, 5, 19) << 2;
	uint64_t page = cursor->pages[field(word, 5, 5)];

	if (is(word, ADRP)) {
		cursor->pages[field(word, 0, 5)] =
			((cursor->address >> PAGE_BITS) + distance + field(word, 29, 2))
			<< PAGE_BITS;
	} else if (is(word, ADD) && page) {
		instruction->reference = page + field(word, 10, 12);
		cursor->pages[field(word, 0, 5)] = 0;
	} else if (is(word, ADR)) {
		instruction->reference = cursor->address + distance + field(word, 29, 2);
	} else if (is(word, LITERAL) && !is(word, PREFETCH)) {
		bool is_vector = field(word, 26, 1);

		instruction->literal = cursor->address + distance;
		instruction->literal_size = 4 << field(word, 30, is_vector ? 2 : 1);
	}
}

/* What the instructions before a jump through a register say of its target. */
static void describe_target(uint32_t word, struct code_cursor *cursor,
			    struct instruction *instruction)
{
	uint64_t page = cursor->pages[field(word, 5, 5)];

	if (is(word, STUB_JUMP))
		instruction->slot = cursor->stub_slot;
	if (!is(word, STUB_ADD))
		cursor->stub_slot =
			is(word, STUB_LOAD) && page ? page + 8 * (uint64_t)field(word, 10, 12) : 0;
	instruction->is_switch = is(word, BR) && cursor->follows_sum;
	cursor->follows_sum = is(word, ADD_REGISTERS);
}

static bool decode(struct code_cursor *cursor, struct instruction *instruction)
{
	uint32_t word;

	if (cursor->size < sizeof(word) || cursor->address % sizeof(word))
		return false;
	memcpy(&word, cursor->bytes, sizeof(word));
	word = le32toh(word);
	*instruction = (struct instruction){ sizeof(word), .can_probe = kernel_takes(word) };
	describe_flow(word, cursor->address, instruction);
	describe_target(word, cursor, instruction);
	describe_addresses(word, cursor, instruction);
	/* A probe there would make the store fail, and the program try again for ever. */
	if (instruction->flow == FLOW_RETURN || is(word, EXCLUSIVE))
		cursor->is_in_exclusive = is(word, LOAD_EXCLUSIVE);
	instruction->can_probe &= !cursor->is_in_exclusive;
	return true;
}

/* The condition is the whole instruction. */
static bool is_taken(uint32_t word, uint64_t tested)
{
	bool is_wide = field(word, 31, 1), if_set = field(word, 24, 1);

	if (is(word, B_COND))
		return arm_condition_holds(field(word, 0, 4), tested);
	if (is(word, TBZ))
		return (tested >> (32 * is_wide + field(word, 19, 5)) & 1) == if_set;
	return ((is_wide ? tested : (uint32_t)tested) != 0) == if_set;
}

static const uint8_t register_numbers[] = { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10,
					    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					    22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC };

const struct instruction_set arm64_instructions = {
	.title = "arm64",
	.word_size = 8,
	.compat = &arm_instructions,
	.ifunc_relocation = R_AARCH64_IRELATIVE,
	.plt_relocation = R_AARCH64_JUMP_SLOT,
	.got_relocation = R_AARCH64_GLOB_DAT,
	.decode = decode,
	.is_taken = is_taken,
	.breakpoint = 0xd4200000, /* brk #0 */
	.breakpoint_size = 4,
	.arguments = { REGISTER("x0"), REGISTER("x1"), REGISTER("x2"), REGISTER("x3"),
		       REGISTER("x4"), REGISTER("x5"), REGISTER("x6"), REGISTER("x7"),
		       LOAD(REGISTER("sp"), 0), LOAD(REGISTER("sp"), 8) },
	.result = REGISTER("x0"),
	.link = REGISTER("x30"),
	.used_link = REGISTER("x30"),
	.sampled_registers = (UINT64_C(1) << sizeof(register_numbers)) - 1,
	.register_numbers = register_numbers,
	.register_count = sizeof(register_numbers),
	.frame_pointer = FP,
	.stack_pointer = SP,
	.program_counter = PC,
	.return_address = LR,
	.address_mask = (UINT64_C(1) << 48) - 1,
	.signal_return = "__kernel_rt_sigreturn",
	.signal_registers = 312, /* of uc.uc_mcontext.regs in struct rt_sigframe */
};
