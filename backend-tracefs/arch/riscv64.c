/* riscv64.c - the RV64GC instruction set, with the standard ABI. An instruction has 2 or 4 bytes.
 */
#include <elf.h>
#include <string.h>

#include "backend-tracefs/arch/encoding.h"
#include "backend-tracefs/arch/instruction_set.h"

/* DWARF's numbers. It has none for the program counter. */
enum {
	ZERO,
	RA,
	SP,
	FP = 8,
	PC = 32
};

/* The conditions of a branch. An odd one is the opposite of the one before it. */
enum {
	EQUAL,
	LESS = 4,
	BELOW = 6,
	SWAPPED = 8 /* the register is on the right, and zero on the left */
};

static const struct encoding JAL = { 0x7f, 0x6f }, JALR = { 0x707f, 0x67 }, BRANCH = { 0x7f, 0x63 },
			     AUIPC = { 0x7f, 0x17 }, LD = { 0x707f, 0x3003 },
			     ADDI = { 0x707f, 0x13 }, ADD = { 0xfe00707f, 0x33 },
			     SYSTEM = { 0x7f, 0x73 }, FENCE = { 0x7f, 0x0f },
			     RESERVATION = { 0xf000007f, 0x1000002f }, LONGER = { 0x1f, 0x1f };
static const struct encoding C_J = { 0xe003, 0xa001 }, C_BRANCH = { 0xc003, 0xc001 },
			     C_BY_REGISTER = { 0xe07f, 0x8002 }, C_ADD = { 0xf003, 0x9002 };

static const struct fetch *const register_fetches[] = {
	CONSTANT(0),	REGISTER("ra"),	 REGISTER("sp"),  REGISTER("gp"), REGISTER("tp"),
	REGISTER("t0"), REGISTER("t1"),	 REGISTER("t2"),  REGISTER("s0"), REGISTER("s1"),
	REGISTER("a0"), REGISTER("a1"),	 REGISTER("a2"),  REGISTER("a3"), REGISTER("a4"),
	REGISTER("a5"), REGISTER("a6"),	 REGISTER("a7"),  REGISTER("s2"), REGISTER("s3"),
	REGISTER("s4"), REGISTER("s5"),	 REGISTER("s6"),  REGISTER("s7"), REGISTER("s8"),
	REGISTER("s9"), REGISTER("s10"), REGISTER("s11"), REGISTER("t3"), REGISTER("t4"),
	REGISTER("t5"), REGISTER("t6")
};

/* An immediate is scattered. `places` gives its bit for each of the word's, from `highest` down. */
static uint64_t gather(uint32_t word, int highest, const int8_t *places, int count)
{
	uint32_t value = 0;

	for (int i = 0; i < count; i++)
		if (places[i] >= 0)
			value |= field(word, highest - i, 1) << places[i];
	return signed_field(value, 0, places[0] + 1);
}

#define GATHER(word, highest, ...)                             \
	gather(word, highest, (const int8_t[]){ __VA_ARGS__ }, \
	       sizeof((const int8_t[]){ __VA_ARGS__ }))

static void describe_indirect(uint32_t link, uint32_t from, const struct code_cursor *cursor,
			      struct instruction *instruction)
{
	if (link == RA) {
		instruction->flow = FLOW_INDIRECT_CALL;
	} else if (from == RA) {
		instruction->flow = FLOW_RETURN;
	} else {
		instruction->flow = FLOW_REGISTER;
		instruction->tested = register_fetches[from];
		instruction->is_switch = cursor->follows_sum;
		instruction->slot = cursor->stub_slot;
	}
}

static void describe_short(uint32_t word, const struct code_cursor *cursor,
			   struct instruction *instruction)
{
	if (is(word, C_J)) {
		instruction->flow = FLOW_JUMP;
		instruction->target =
			cursor->address + GATHER(word, 12, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5);
	} else if (is(word, C_BRANCH)) {
		instruction->flow = FLOW_BRANCH;
		instruction->target =
			cursor->address + GATHER(word, 12, 8, 4, 3, -1, -1, -1, 7, 6, 2, 1, 5);
		instruction->tested = register_fetches[FP + field(word, 7, 3)];
		instruction->condition = EQUAL + field(word, 13, 1);
	} else if (is(word, C_BY_REGISTER) && field(word, 7, 5)) {
		describe_indirect(field(word, 12, 1), field(word, 7, 5), cursor, instruction);
	} else if (is(word, C_BY_REGISTER)) {
		instruction->can_probe = false; /* a breakpoint */
	}
}

/* A probe tests only one register, so a branch that compares two takes none. */
static void describe_branch(uint32_t word, uint64_t address, struct instruction *instruction)
{
	uint32_t left = field(word, 15, 5), right = field(word, 20, 5);

	instruction->flow = FLOW_BRANCH;
	instruction->target = address + (signed_field(word, 31, 1) << 12 | field(word, 7, 1) << 11 |
					 field(word, 25, 6) << 5 | field(word, 8, 4) << 1);
	instruction->tested = register_fetches[left ?: right];
	instruction->condition = field(word, 12, 3) + (left ? 0 : SWAPPED);
	instruction->can_probe = !left != !right;
}

/* An address is made in two steps, of which the first, auipc, comes just before a call or a jump.
 */
static void describe_long(uint32_t word, struct code_cursor *cursor,
			  struct instruction *instruction)
{
	uint32_t result = field(word, 7, 5), source = field(word, 15, 5);
	uint64_t page = cursor->pages[source], address = page + signed_field(word, 20, 12);

	if (is(word, JAL)) {
		instruction->flow = result ? FLOW_CALL : FLOW_JUMP;
		instruction->target =
			cursor->address + GATHER(word, 31, 20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11,
						 19, 18, 17, 16, 15, 14, 13, 12);
	} else if (is(word, JALR) && page) {
		instruction->flow = result ? FLOW_CALL : FLOW_JUMP;
		instruction->target = address;
	} else if (is(word, JALR)) {
		describe_indirect(result, source, cursor, instruction);
	} else if (is(word, BRANCH)) {
		describe_branch(word, cursor->address, instruction);
	} else if (is(word, SYSTEM) || is(word, FENCE)) {
		instruction->can_probe = false;
	} else if (is(word, ADDI) && page) {
		instruction->reference = address;
	}
	cursor->stub_slot = is(word, LD) && page ? address : 0;
	memset(cursor->pages, 0, sizeof(cursor->pages));
	if (is(word, AUIPC))
		cursor->pages[result] = cursor->address + (signed_field(word, 12, 20) << 12);
}

static bool decode(struct code_cursor *cursor, struct instruction *instruction)
{
	unsigned length = cursor->size && (cursor->bytes[0] & 3) == 3 ? 4 : 2;
	uint32_t word = 0;

	if (cursor->size < length || cursor->address % 2)
		return false;
	for (unsigned i = 0; i < length; i++)
		word |= (uint32_t)cursor->bytes[i] << 8 * i;
	if (!word || is(word, LONGER))
		return false;
	*instruction = (struct instruction){ length, .can_probe = true };
	if (length == 4) {
		describe_long(word, cursor, instruction);
	} else {
		describe_short(word, cursor, instruction);
		cursor->stub_slot = 0;
		memset(cursor->pages, 0, sizeof(cursor->pages));
	}
	cursor->follows_sum = is(word, ADD) || (is(word, C_ADD) && instruction->flow == FLOW_ON);
	/* A probe there would make the store fail, and the program try again for ever. */
	if (is(word, RESERVATION))
		instruction->can_probe = false;
	if (instruction->flow == FLOW_RETURN || is(word, RESERVATION))
		cursor->is_in_exclusive = is(word, RESERVATION) && !field(word, 27, 1);
	instruction->can_probe &= !cursor->is_in_exclusive;
	return true;
}

static bool is_taken(uint32_t condition, uint64_t tested)
{
	uint64_t left = condition & SWAPPED ? 0 : tested, right = tested - left;
	uint32_t test = condition & BELOW;
	bool holds = test == EQUAL  ? left == right
		     : test == LESS ? (int64_t)left < (int64_t)right
				    : left < right;

	return holds != (condition & 1);
}

static const uint8_t register_numbers[] = { PC, RA, SP, 3,  4,	5,  6,	7,  8,	9,  10,
					    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					    22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };

const struct instruction_set riscv64_instructions = {
	.title = "riscv64",
	.word_size = 8,
	.ifunc_relocation = R_RISCV_IRELATIVE,
	.plt_relocation = R_RISCV_JUMP_SLOT,
	.got_relocation = R_RISCV_64,
	.decode = decode,
	.is_taken = is_taken,
	.breakpoint = 0x9002, /* c.ebreak */
	.breakpoint_size = 2,
	.lacks_single_step = true,
	.arguments = { REGISTER("a0"), REGISTER("a1"), REGISTER("a2"), REGISTER("a3"),
		       REGISTER("a4"), REGISTER("a5"), REGISTER("a6"), REGISTER("a7"),
		       LOAD(REGISTER("sp"), 0), LOAD(REGISTER("sp"), 8) },
	.result = REGISTER("a0"),
	.link = REGISTER("ra"),
	.used_link = REGISTER("ra"),
	.sampled_registers = UINT32_MAX,
	.register_numbers = register_numbers,
	.register_count = sizeof(register_numbers),
	.frame_pointer = FP,
	.stack_pointer = SP,
	.program_counter = PC,
	.return_address = RA,
	.frame_record = -16,
	.address_mask = UINT64_MAX,
	.signal_return = "__vdso_rt_sigreturn",
	.signal_registers = 304,
};
