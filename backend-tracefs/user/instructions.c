#include "backend-tracefs/user/instructions.h"

#include <Zydis/Zydis.h>
#include <string.h>
#include <unistd.h>

#include "backend-tracefs/user/frame_rules.h"
#include "dcore/base/text.h"

enum {
	LARGEST_FUNCTION = 16 << 20,
	NOTRACK_PREFIX = 0x3e
};

/* The kernel will not step these, and judges a vector instruction by the same byte. */
static const uint8_t refused_opcodes[] = { 0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27,
					   0x2f, 0x37, 0x3f, 0x60, 0x61, 0x62, 0x6c, 0x6d,
					   0x6e, 0x6f, 0x82, 0x9a, 0xcc, 0xcd, 0xce, 0xcf,
					   0xd4, 0xd5, 0xd6, 0xe4, 0xe5, 0xe6, 0xe7, 0xea,
					   0xec, 0xed, 0xee, 0xef, 0xf1, 0xf4, 0xfa, 0xfb };
/* It would take a vector instruction with one of these, or 0x70 to 0x7f, for a branch. */
static const uint8_t branch_opcodes[] = { 0x0f, 0x90, 0x9d, 0xc2, 0xc3, 0xca,
					  0xcb, 0xe8, 0xe9, 0xeb, 0xff };
static const uint8_t refused_prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0 };

struct decoded {
	uint64_t address;
	ZydisDecodedInstruction instruction;
	ZydisDecoderContext context;
};

struct scan {
	struct object *object;
	struct function_code *code;
	ZydisDecoder decoder;
	VEC(uint64_t) branch_targets;
};

static bool has_prefix(const ZydisDecodedInstruction *instruction, uint8_t prefix)
{
	for (int i = 0; i < instruction->raw.prefix_count; i++)
		if (instruction->raw.prefixes[i].value == prefix)
			return true;
	return false;
}

static bool can_probe(const ZydisDecodedInstruction *instruction)
{
	uint8_t opcode = instruction->opcode;
	bool is_vector = instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;

	for (size_t i = 0; i < sizeof(refused_prefixes); i++)
		if (has_prefix(instruction, refused_prefixes[i]))
			return false;
	if (is_vector &&
	    (opcode >> 4 == 7 || memchr(branch_opcodes, opcode, sizeof(branch_opcodes))))
		return false;
	/* A step does not end after the first, and ends after each round of the second. */
	if (instruction->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	    (instruction->attributes &
	     (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
		return false;
	return (!is_vector && instruction->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT) ||
	       !memchr(refused_opcodes, opcode, sizeof(refused_opcodes));
}

static ZydisDecoder new_decoder(void)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

bool instruction_can_be_probed(const struct object *object, uint64_t address)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZydisDecoder decoder = new_decoder();
	ZydisDecodedInstruction instruction;
	uint64_t offset;
	ssize_t size = object_offset_of(object, address, &offset)
			       ? pread(object->fd, bytes, sizeof(bytes), offset)
			       : 0;

	return size > 0 &&
	       ZYAN_SUCCESS(
		       ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)) &&
	       can_probe(&instruction);
}

static bool is_inside(const struct function_code *code, uint64_t address)
{
	return range_holds(code->body, address) || range_holds(code->cold, address);
}

static bool leaves_directly(struct scan *scan, struct function_exit *exit)
{
	struct function_code *code = scan->code;

	if (range_holds(code->body, exit->target))
		vec_push(&scan->branch_targets, exit->target);
	if (is_inside(code, exit->target))
		return false;

	const struct user_symbol *landing = object_symbol_at(scan->object, exit->target);

	if (landing && symbol_is_cold_part(landing)) {
		if (!code->cold.size)
			code->cold = (struct code_range){ landing->address, landing->size };
		return false;
	}
	return frame_rules_height(scan->object, exit->address) != FRAME_BUILT;
}

/* A table of a function's own places is a switch; a table of functions is not. */
static bool leaves_through_memory(struct scan *scan, const ZydisDecodedOperandMem *memory,
				  enum frame_height height)
{
	uint64_t first;

	if (memory->index == ZYDIS_REGISTER_NONE)
		return true;
	if (memory->base != ZYDIS_REGISTER_NONE)
		return height == FRAME_BARE;
	return object_read(scan->object, memory->disp.value, &first, sizeof(first)) &&
	       !is_inside(scan->code, first);
}

static bool jump_leaves(struct scan *scan, const struct decoded *at, struct function_exit *exit)
{
	const ZydisDecodedInstruction *instruction = &at->instruction;
	ZydisDecodedOperand operand;

	if (instruction->raw.imm[0].is_relative) {
		exit->target = at->address + instruction->length + instruction->raw.imm[0].value.s;
		return leaves_directly(scan, exit);
	}

	enum frame_height height = frame_rules_height(scan->object, at->address);

	if (height == FRAME_BUILT || has_prefix(instruction, NOTRACK_PREFIX) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&scan->decoder, &at->context, instruction,
						     &operand, 1)))
		return false;
	if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER)
		return leaves_through_memory(scan, &operand.mem, height);
	exit->kind = EXIT_IF_OUTSIDE;
	exit->in_register = ZydisRegisterGetString(operand.reg.value);
	return true;
}

static void note_exit(struct scan *scan, const struct decoded *at)
{
	const ZydisDecodedInstruction *instruction = &at->instruction;
	struct function_exit exit = { at->address, .can_probe = can_probe(instruction) };

	if (instruction->meta.category == ZYDIS_CATEGORY_COND_BR &&
	    instruction->opcode >> 4 ==
		    (instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 7 : 8)) {
		exit.kind = EXIT_IF_CONDITION;
		exit.condition = instruction->opcode & 0xf;
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP) {
		exit.kind = EXIT_JUMP;
	} else if (instruction->mnemonic != ZYDIS_MNEMONIC_RET) {
		return;
	}
	if (exit.kind == EXIT_RETURN || jump_leaves(scan, at, &exit))
		vec_push(&scan->code->exits, exit);
}

static void note_reference(struct scan *scan, const struct decoded *at)
{
	const ZydisDecodedInstruction *instruction = &at->instruction;
	bool is_from_pc = instruction->raw.modrm.mod == 0 && instruction->raw.modrm.rm == 5;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA && is_from_pc)
		vec_push(&scan->code->references,
			 at->address + instruction->length + instruction->raw.disp.value);
}

static bool scan_range(struct scan *scan, struct code_range range, bool is_body)
{
	if (range.size > LARGEST_FUNCTION)
		return false;

	autofree uint8_t *bytes = xmalloc(range.size);
	struct decoded at;

	if (!object_read(scan->object, range.start, bytes, range.size))
		return false;
	for (uint64_t done = 0; done < range.size; done += at.instruction.length) {
		at.address = range.start + done;
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&scan->decoder, &at.context,
								bytes + done, range.size - done,
								&at.instruction)))
			return false;
		if (is_body)
			vec_push(&scan->code->instructions,
				 (struct instruction_place){ at.address,
							     can_probe(&at.instruction) });
		note_exit(scan, &at);
		note_reference(scan, &at);
	}
	return true;
}

static int compare_address(const void *key, const void *place)
{
	uint64_t a = *(const uint64_t *)key, b = ((const struct instruction_place *)place)->address;

	return a < b ? -1 : a > b;
}

static bool starts_instruction(const struct function_code *code, uint64_t address)
{
	return bsearch(&address, code->instructions.items, code->instructions.count,
		       sizeof(*code->instructions.items), compare_address);
}

/* glibc jumps over a lock prefix when there is only one thread. */
static bool follows_lock_prefix(const struct scan *scan, uint64_t address)
{
	uint8_t byte;

	return starts_instruction(scan->code, address - 1) &&
	       object_read(scan->object, address - 1, &byte, 1) && byte == 0xf0;
}

bool function_decode(struct object *object, struct code_range body, struct function_code *code)
{
	struct scan scan = { object, code, .decoder = new_decoder() };

	if (!body.size)
		body.size = frame_rules_extent(object, body.start);
	*code = (struct function_code){ .body = body };

	bool is_sound = body.size && scan_range(&scan, body, true) &&
			(!code->cold.size || scan_range(&scan, code->cold, false));

	vec_each(target, &scan.branch_targets)
		is_sound = is_sound && (starts_instruction(code, *target) ||
					follows_lock_prefix(&scan, *target));
	vec_free(&scan.branch_targets);
	return is_sound;
}

void function_code_free(struct function_code *code)
{
	vec_free(&code->instructions);
	vec_free(&code->exits);
	vec_free(&code->references);
}

bool condition_holds(uint8_t condition, uint64_t flags)
{
	bool carry = flags & 0x1, parity = flags & 0x4, zero = flags & 0x40, sign = flags & 0x80;
	bool overflow = flags & 0x800, less = sign != overflow;
	/* An odd condition is the opposite of the one before it. */
	const bool tests[] = { overflow, carry,	 zero, carry || zero,
			       sign,	 parity, less, less || zero };

	return tests[condition / 2] != (condition & 1);
}
