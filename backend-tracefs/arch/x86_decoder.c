#include "backend-tracefs/arch/x86_decoder.h"

#include <string.h>

#include "backend-tracefs/arch/x86_encoding.h"

#define IS_AMONG(byte, ...)                             \
	(memchr((const uint8_t[]){ __VA_ARGS__ }, byte, \
		sizeof((const uint8_t[]){ __VA_ARGS__ })) != NULL)

enum {
	NOTRACK_PREFIX = 0x3e,
	/* In the group of opcode 0xff. */
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
	/* In a SIB byte. */
	NO_INDEX = 4,
	NO_BASE = 5
};

/* In the order of their encodings. */
static const struct fetch *const flags_register = REGISTER("flags");
static const struct fetch *const register_fetches[] = {
	REGISTER("ax"),	 REGISTER("cx"),  REGISTER("dx"),  REGISTER("bx"),
	REGISTER("sp"),	 REGISTER("bp"),  REGISTER("si"),  REGISTER("di"),
	REGISTER("r8"),	 REGISTER("r9"),  REGISTER("r10"), REGISTER("r11"),
	REGISTER("r12"), REGISTER("r13"), REGISTER("r14"), REGISTER("r15")
};

static bool kernel_refuses(uint8_t opcode)
{
	switch (opcode) {
	case 0x06 ... 0x07:
	case 0x0e:
	case 0x16 ... 0x17:
	case 0x1e ... 0x1f:
	case 0x27:
	case 0x2f:
	case 0x37:
	case 0x3f:
	case 0x60 ... 0x62:
	case 0x6c ... 0x6f:
	case 0x82:
	case 0x9a:
	case 0xcc ... 0xcf:
	case 0xd4 ... 0xd6:
	case 0xe4 ... 0xe7:
	case 0xea:
	case 0xec ... 0xef:
	case 0xf1:
	case 0xf4:
	case 0xfa ... 0xfb:
		return true;
	default:
		return false;
	}
}

/* AMD's instructions with four operands. */
static bool is_fma4(const struct x86_encoding *parts)
{
	uint8_t opcode = parts->opcode;

	return parts->map == X86_0F3A &&
	       ((opcode >= 0x5c && opcode <= 0x5f) || (opcode >= 0x68 && opcode <= 0x6f) ||
		(opcode >= 0x78 && opcode <= 0x7f));
}

/* Its decoder has only Intel's instructions, and in most releases only the first three maps. */
static bool kernel_cannot_decode(const struct x86_encoding *parts)
{
	return parts->map > X86_0F3A || is_fma4(parts) ||
	       (parts->map == X86_0F3A && IS_AMONG(parts->opcode, 0x48, 0x49));
}

static bool can_probe(const struct x86_encoding *parts, enum flow flow)
{
	uint8_t opcode = parts->opcode;
	bool repeats = x86_has_prefix(parts, 0xf2) || x86_has_prefix(parts, 0xf3);

	for (unsigned i = 0; i < parts->prefix_count; i++)
		if (IS_AMONG(parts->prefixes[i], 0x26, 0x2e, 0x36, 0x3e, 0xf0))
			return false;
	/* The kernel judges a vector instruction by its opcode alone, and takes some for branches.
	 */
	if (parts->is_vector)
		return !kernel_cannot_decode(parts) && !kernel_refuses(opcode) &&
		       opcode >> 4 != 7 &&
		       !IS_AMONG(opcode, 0x0f, 0x90, 0x9d, 0xc2, 0xc3, 0xca, 0xcb, 0xe8, 0xe9, 0xeb,
				 0xff);
	if (x86_has_prefix(parts, 0x66) &&
	    (flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_CALL))
		return false;
	/* A step does not end after a system call, and ends after each round of a repetition. */
	if (parts->map != X86_ONE_BYTE)
		return parts->map != X86_0F || !IS_AMONG(opcode, 0x05, 0x34, 0xa6, 0xa7);
	if (repeats && opcode >= 0xa4 && opcode <= 0xaf && (opcode | 1) != 0xa9)
		return false;
	return !kernel_refuses(opcode) && !(opcode == 0x8e && parts->reg == 2); /* a load of %ss */
}

/* Those of the instructions that the kernel refuses with which functions begin. */
static bool only_sets_vector(const struct x86_encoding *parts)
{
	if (!parts->is_vector)
		return false;
	if (is_fma4(parts))
		return true;
	return parts->map == X86_0F ? IS_AMONG(parts->opcode, 0x6e, 0x6f, 0xef)
				    : parts->map == X86_0F38 &&
					      IS_AMONG(parts->opcode, 0x78, 0x79, 0x7a, 0x7b, 0x7c);
}

/* vmovd and vmovq, with which the functions of libm take their argument apart. */
static const struct fetch *only_sets(const struct x86_encoding *parts)
{
	bool is_move = parts->is_vector && parts->implies_66 && parts->map == X86_0F &&
		       parts->opcode == 0x7e && parts->mod == 3;

	return is_move ? register_fetches[parts->rm | (parts->rex & X86_REX_B) << 3] : NULL;
}

/* The address of an operand that needs no register, or 0. With 64 bits it is from the next
 * instruction. */
static uint64_t fixed_address(const struct x86_encoding *parts, uint64_t next)
{
	if (parts->mod || parts->rm != 5)
		return 0;
	return parts->word_size == 4 ? (uint32_t)parts->displacement : next + parts->displacement;
}

/* A notrack jump is a switch, which stays in its function. */
static void describe_indirect_jump(const struct x86_encoding *parts, uint64_t next,
				   struct instruction *instruction)
{
	bool has_index =
		parts->rm == 4 && ((parts->sib >> 3 & 7) != NO_INDEX || parts->rex & X86_REX_X);

	if (x86_has_prefix(parts, NOTRACK_PREFIX))
		return;
	if (parts->mod == 3) {
		instruction->flow = FLOW_REGISTER;
		instruction->tested = register_fetches[parts->rm | (parts->rex & X86_REX_B) << 3];
	} else if (!has_index) {
		instruction->flow = FLOW_POINTER;
		instruction->slot = fixed_address(parts, next);
	} else if (parts->mod || (parts->sib & 7) != NO_BASE) {
		instruction->flow = FLOW_TABLE;
	} else {
		instruction->flow = FLOW_FIXED_TABLE;
		instruction->target = parts->displacement;
	}
}

static void describe(const struct x86_encoding *parts, uint64_t next,
		     struct instruction *instruction)
{
	uint8_t opcode = parts->opcode;

	if (parts->map <= X86_0F && opcode >> 4 == (parts->map == X86_0F ? 8 : 7)) {
		instruction->flow = FLOW_BRANCH;
		instruction->target = next + parts->immediate;
		instruction->tested = flags_register;
		instruction->condition = opcode & 0xf;
	} else if (parts->map != X86_ONE_BYTE) {
		return;
	} else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb) {
		instruction->flow = opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
		instruction->target = next + parts->immediate;
	} else if (opcode == 0xff && parts->reg == INDIRECT_JUMP) {
		describe_indirect_jump(parts, next, instruction);
	} else if (opcode == 0xff && parts->reg == INDIRECT_CALL) {
		instruction->flow = FLOW_INDIRECT_CALL;
		instruction->slot = fixed_address(parts, next);
	} else if (opcode == 0xc2 || opcode == 0xc3) {
		instruction->flow = FLOW_RETURN;
	} else if (opcode == 0x8d) {
		instruction->reference = fixed_address(parts, next);
	}
}

static bool decode(struct code_cursor *cursor, unsigned word_size, struct instruction *instruction)
{
	struct x86_encoding parts;

	if (!x86_split(cursor->bytes, cursor->size, word_size, &parts))
		return false;
	*instruction =
		(struct instruction){ parts.length, .only_sets_vector = only_sets_vector(&parts),
				      .only_sets = only_sets(&parts) };
	if (!parts.is_vector)
		describe(&parts, cursor->address + parts.length, instruction);
	instruction->can_probe = can_probe(&parts, instruction->flow);
	instruction->is_switch = instruction->flow == FLOW_REGISTER && cursor->follows_sum;
	cursor->follows_sum = parts.map == X86_ONE_BYTE && (parts.opcode | 2) == 0x03 &&
			      (parts.mod == 3 || word_size == 4);
	return true;
}

bool x86_decode(struct code_cursor *cursor, struct instruction *instruction)
{
	return decode(cursor, 8, instruction);
}

bool x86_decode_32(struct code_cursor *cursor, struct instruction *instruction)
{
	return decode(cursor, 4, instruction);
}
