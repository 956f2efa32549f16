#include "backend-tracefs/arch/x86_decoder.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
	NOTRACK_PREFIX = 0x3e
};

/* The kernel would take a vector instruction with one of these, or 0x70 to 0x7f, for a branch. */
static const uint8_t branch_opcodes[] = { 0x0f, 0x90, 0x9d, 0xc2, 0xc3, 0xca,
					  0xcb, 0xe8, 0xe9, 0xeb, 0xff };

/* In the order of their encodings. */
static const struct fetch *const flags_register = REGISTER("flags");
static const struct fetch *const register_fetches[] = {
	REGISTER("ax"),	 REGISTER("cx"),  REGISTER("dx"),  REGISTER("bx"),
	REGISTER("sp"),	 REGISTER("bp"),  REGISTER("si"),  REGISTER("di"),
	REGISTER("r8"),	 REGISTER("r9"),  REGISTER("r10"), REGISTER("r11"),
	REGISTER("r12"), REGISTER("r13"), REGISTER("r14"), REGISTER("r15")
};

struct decoded {
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction parts;
};

static bool has_prefix(const ZydisDecodedInstruction *parts, uint8_t prefix)
{
	for (int i = 0; i < parts->raw.prefix_count; i++)
		if (parts->raw.prefixes[i].value == prefix)
			return true;
	return false;
}

static bool can_probe(const ZydisDecodedInstruction *parts)
{
	uint8_t opcode = parts->opcode;
	bool is_vector = parts->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;

	for (int i = 0; i < parts->raw.prefix_count; i++)
		if (x86_prefix_is_refused(parts->raw.prefixes[i].value))
			return false;
	if (is_vector &&
	    (opcode >> 4 == 7 || memchr(branch_opcodes, opcode, sizeof(branch_opcodes))))
		return false;
	/* A step does not end after the first, and ends after each round of the second. */
	if (parts->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	    (parts->attributes &
	     (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
		return false;
	/* The kernel judges a vector instruction by the same byte. */
	return (!is_vector && parts->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT) ||
	       !x86_opcode_is_refused(opcode);
}

/* A notrack jump is a switch, which stays in its function. */
static void describe_indirect_jump(const struct decoded *decoded, struct instruction *instruction)
{
	ZydisDecodedOperand operand;

	if (has_prefix(&decoded->parts, NOTRACK_PREFIX) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoded->decoder, &decoded->context,
						     &decoded->parts, &operand, 1)))
		return;
	if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
		instruction->flow = FLOW_REGISTER;
		instruction->tested = register_fetches[ZydisRegisterGetId(operand.reg.value) & 15];
	} else if (operand.mem.index == ZYDIS_REGISTER_NONE) {
		instruction->flow = FLOW_POINTER;
	} else if (operand.mem.base != ZYDIS_REGISTER_NONE) {
		instruction->flow = FLOW_TABLE;
	} else {
		instruction->flow = FLOW_FIXED_TABLE;
		instruction->target = operand.mem.disp.value;
	}
}

static void describe(const struct decoded *decoded, uint64_t next, struct instruction *instruction)
{
	const ZydisDecodedInstruction *parts = &decoded->parts;

	if (parts->meta.category == ZYDIS_CATEGORY_COND_BR &&
	    parts->opcode >> 4 == (parts->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 7 : 8)) {
		instruction->flow = FLOW_BRANCH;
		instruction->target = next + parts->raw.imm[0].value.s;
		instruction->tested = flags_register;
		instruction->condition = parts->opcode & 0xf;
	} else if (parts->mnemonic == ZYDIS_MNEMONIC_JMP && parts->raw.imm[0].is_relative) {
		instruction->flow = FLOW_JUMP;
		instruction->target = next + parts->raw.imm[0].value.s;
	} else if (parts->mnemonic == ZYDIS_MNEMONIC_JMP) {
		describe_indirect_jump(decoded, instruction);
	} else if (parts->mnemonic == ZYDIS_MNEMONIC_RET) {
		instruction->flow = FLOW_RETURN;
	} else if (parts->mnemonic == ZYDIS_MNEMONIC_LEA && parts->raw.modrm.mod == 0 &&
		   parts->raw.modrm.rm == 5) {
		instruction->reference = next + parts->raw.disp.value;
	}
}

bool x86_decode(struct code_cursor *cursor, struct instruction *instruction)
{
	struct decoded decoded;

	ZydisDecoderInit(&decoded.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoded.decoder, &decoded.context,
							cursor->bytes, cursor->size,
							&decoded.parts)))
		return false;
	*instruction = (struct instruction){ decoded.parts.length,
					     .can_probe = can_probe(&decoded.parts) };
	describe(&decoded, cursor->address + instruction->length, instruction);
	return true;
}

bool x86_can_probe(struct code_cursor *cursor)
{
	struct instruction instruction;

	return x86_decode(cursor, &instruction) && instruction.can_probe;
}

const char *x86_lacks_decoder(void)
{
	return NULL;
}
