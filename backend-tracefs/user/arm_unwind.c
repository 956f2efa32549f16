/* arm_unwind.c - see "Exception Handling ABI for the Arm Architecture", sections 6 and 10. */
#include "backend-tracefs/user/arm_unwind.h"

#include <string.h>

#include "backend-tracefs/arch/encoding.h"
#include "backend-tracefs/user/instructions.h"

enum {
	SP = 13,
	LR,
	PC
};

enum {
	WORD = 4,
	CANNOT_UNWIND = 1,
	FINISH = 0xb0,
	MOST_WORDS = 8
};

struct index_entry {
	uint32_t function, rules;
};

/* The bytes of each word run from the most significant down. */
struct opcodes {
	uint32_t words[MOST_WORDS];
	unsigned next, end;
};

/* An offset of 31 bits from its own place. */
static uint32_t relative(uint64_t place, uint32_t word)
{
	return place + ((int32_t)(word << 1) >> 1);
}

/* Gives the address of the entry's second word, or 0. */
static uint64_t find_entry(const struct object *object, uint64_t address, uint32_t *rules)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(object_section(object, ".ARM.exidx", &header), NULL);
	struct index_entry entry;
	uint64_t found = 0;

	for (size_t low = 0, high = data && data->d_buf ? data->d_size / sizeof(entry) : 0;
	     low < high;) {
		size_t middle = low + (high - low) / 2, offset = middle * sizeof(entry);

		memcpy(&entry, (const char *)data->d_buf + offset, sizeof(entry));
		if (relative(header.sh_addr + offset, entry.function) <= address) {
			found = header.sh_addr + offset + WORD;
			*rules = entry.rules;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

/* The shortest are in the index. GCC's own personality routines keep them after their address. */
static bool read_opcodes(const struct object *object, uint64_t address, struct opcodes *opcodes)
{
	uint32_t word = 0;
	uint64_t place = find_entry(object, address, &word);

	if (!place || word == CANNOT_UNWIND)
		return false;
	if (!(word >> 31)) {
		place = relative(place, word);
		if (!object_read(object, place, &word, WORD))
			return false;
	}

	bool is_compact = word >> 31, is_long = is_compact && (word >> 24 & 0xf);

	if (!is_compact && !object_read(object, place += WORD, &word, WORD))
		return false;

	unsigned more = is_long ? word >> 16 & 0xff : is_compact ? 0 : word >> 24;

	*opcodes = (struct opcodes){ { word }, .next = 1 + is_long, .end = WORD * (1 + more) };
	return more < MOST_WORDS && (!more || object_read(object, place + WORD, opcodes->words + 1,
							  (size_t)WORD * more));
}

static uint8_t take(struct opcodes *opcodes)
{
	if (opcodes->next == opcodes->end)
		return FINISH;

	unsigned at = opcodes->next++;

	return opcodes->words[at / WORD] >> 8 * (WORD - 1 - at % WORD);
}

static bool pop(struct frame *frame, uint32_t mask, uint32_t *popped)
{
	uint64_t from = frame->registers[SP];

	*popped |= mask;
	frame->registers[SP] += (uint64_t)WORD * __builtin_popcount(mask);
	for (int number = 0; number <= PC; number++) {
		if (!(mask >> number & 1))
			continue;
		if (!frame_read(frame, from, &frame->registers[number]))
			return false;
		from += WORD;
	}
	return mask;
}

static uint64_t take_long_distance(struct opcodes *opcodes)
{
	uint64_t value = 0;
	uint8_t byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = take(opcodes);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return 0x204 + WORD * value;
}

/* Returns false for one that is not known, or that needs more of the stack than was copied. */
static bool obey(uint8_t opcode, struct opcodes *opcodes, struct frame *frame, uint32_t *popped)
{
	uint64_t *sp = &frame->registers[SP], low = opcode & 0xf;

	if (opcode < 0x80)
		*sp += (opcode & 0x40 ? -WORD : WORD) * (int64_t)((opcode & 0x3f) + 1);
	else if (opcode < 0x90)
		return pop(frame, low << 12 | take(opcodes) << 4, popped);
	else if (opcode < 0xa0)
		*sp = frame->registers[low];
	else if (opcode < FINISH)
		return pop(frame, ((2 << low % 8) - 1) << 4 | low / 8 << LR, popped);
	else if (opcode == 0xb1)
		return pop(frame, take(opcodes) & 0xf, popped);
	else if (opcode == 0xb2)
		*sp += take_long_distance(opcodes);
	else if (opcode == 0xc8 || opcode == 0xc9) /* these two pop floating-point registers */
		*sp += 8 * (uint64_t)((take(opcodes) & 0xf) + 1);
	else if (opcode >= 0xd0 && opcode < 0xd8)
		*sp += 8 * (low + 1);
	else
		return false;
	return true;
}

/* The registers that the instruction pops, if the program counter is among them. */
static uint32_t popped_by_return(uint32_t word, bool is_thumb)
{
	static const struct encoding POP = { 0x0fff8000, 0x08bd8000 },
				     POP_PC = { 0x0fffffff, 0x049df004 },
				     THUMB_POP = { 0xff00, 0xbd00 },
				     THUMB_WIDE_POP = { 0x8000ffff, 0x8000e8bd };

	if (!is_thumb)
		return is(word, POP) ? field(word, 0, 16) : (uint32_t)is(word, POP_PC) << PC;
	if (is(word, THUMB_POP))
		return field(word, 0, 8) | 1 << PC;
	return is(word, THUMB_WIDE_POP) ? field(word, 16, 16) : 0;
}

/* Whether the stack is as the call left it: at the first instruction, or at one that leaves. */
static bool is_bare(struct object *object, const struct user_symbol *function, uint64_t address,
		    uint32_t word)
{
	static const struct encoding THUMB_RETURN = { 0xffff, 0x4770 };
	struct instruction found;

	if (address == function->address)
		return true;
	if (function->is_thumb)
		return is(word, THUMB_RETURN);
	return instruction_decode(object, address, &found) &&
	       (found.flow == FLOW_RETURN
			? !found.popped
			: found.flow == FLOW_JUMP &&
				  found.target - function->address >= function->size);
}

/* Undoes what is left of the prologue. */
static enum frame_step unwind_frame(struct object *object, uint64_t address, struct frame *frame,
				    uint32_t *popped)
{
	const struct user_symbol *function = object_symbol_at(object, address);
	struct opcodes opcodes;
	uint32_t word;

	if (function && function->address == (object->header.e_entry & ~UINT64_C(1)))
		return FRAME_OUTERMOST;
	if (function && frame->was_interrupted && object_read(object, address, &word, WORD)) {
		uint32_t mask = popped_by_return(word, function->is_thumb);

		if (mask)
			return pop(frame, mask, popped) ? FRAME_STEPPED : FRAME_UNREADABLE;
		if (is_bare(object, function, address, word))
			return FRAME_STEPPED;
	}
	if (!read_opcodes(object, address, &opcodes))
		return FRAME_NO_RULE;
	for (uint8_t opcode; (opcode = take(&opcodes)) != FINISH;)
		if (!obey(opcode, &opcodes, frame, popped))
			return FRAME_UNREADABLE;
	return FRAME_STEPPED;
}

enum frame_step arm_unwind_step(struct object *object, uint64_t address, struct frame *frame)
{
	struct frame caller = *frame;
	uint32_t popped = 0;
	enum frame_step result = unwind_frame(object, address, &caller, &popped);

	if (result != FRAME_STEPPED)
		return result;
	/* Any call that the frame has made has overwritten the link register. */
	if (!(popped >> LR) && !frame->was_interrupted)
		return FRAME_UNREADABLE;
	/* Only a signal's frame has both. */
	caller.was_interrupted = popped >> LR == 3;
	caller.registers[PC] = caller.registers[popped >> PC ? PC : LR] & frame->code->address_mask;
	*frame = caller;
	return FRAME_STEPPED;
}
