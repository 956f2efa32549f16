/* x86_64.c - the x86-64 instruction set and that of its 32-bit programs, with the System V ABIs. */
#include <elf.h>

#include "backend-tracefs/arch/x86_decoder.h"

/* DWARF's numbers. */
enum {
	BP = 6,
	SP = 7,
	IP = 16
};

/* The condition is the low four bits of the opcode. */
static bool is_taken(uint32_t condition, uint64_t flags)
{
	bool carry = flags & 0x1, parity = flags & 0x4, zero = flags & 0x40, sign = flags & 0x80;
	bool overflow = flags & 0x800, less = sign != overflow;
	/* An odd condition is the opposite of the one before it. */
	const bool tests[] = { overflow, carry,	 zero, carry || zero,
			       sign,	 parity, less, less || zero };

	return tests[condition / 2] != (condition & 1);
}

static const uint8_t register_numbers[] = { 0, 3, 2,  1,  4,  5,  BP, SP, IP,
					    8, 9, 10, 11, 12, 13, 14, 15 };

const struct instruction_set x86_64_instructions = {
	.title = "x86-64",
	.word_size = 8,
	.compat = &i386_instructions,
	.probes_compat = true,
	.ifunc_relocation = R_X86_64_IRELATIVE,
	.plt_relocation = R_X86_64_JUMP_SLOT,
	.got_relocation = R_X86_64_GLOB_DAT,
	.decode = x86_decode,
	.is_taken = is_taken,
	.breakpoint = 0xcc,
	.breakpoint_size = 1,
	.passed_pc_offset = 16 * 8,
	.arguments = { REGISTER("di"), REGISTER("si"), REGISTER("dx"), REGISTER("cx"),
		       REGISTER("r8"), REGISTER("r9"), LOAD(REGISTER("sp"), 8),
		       LOAD(REGISTER("sp"), 16), LOAD(REGISTER("sp"), 24),
		       LOAD(REGISTER("sp"), 32) },
	.result = REGISTER("ax"),
	.link = LOAD(REGISTER("sp"), 0),
	.used_link = LOAD(REGISTER("sp"), -8),
	.sampled_registers = 0xff01ff, /* ax to ip, and r8 to r15 */
	.register_numbers = register_numbers,
	.register_count = sizeof(register_numbers),
	.frame_pointer = BP,
	.stack_pointer = SP,
	.program_counter = IP,
	.return_address = IP,
	.call_size = 8,
	.address_mask = UINT64_MAX,
};

enum {
	SP_32 = 4,
	BP_32,
	IP_32 = 8
};

/* perf samples the same registers for both. The last eight mean nothing here. */
static const uint8_t register_numbers_32[] = { 0, 3,  1,  2,  6,  7,  BP_32, SP_32, IP_32,
					       9, 10, 11, 12, 13, 14, 15,    16 };

#define ON_STACK(offset) AS(LOAD(REGISTER("sp"), offset), U32)

const struct instruction_set i386_instructions = {
	.title = "i386",
	.word_size = 4,
	.hides_local_arguments = true,
	.decode = x86_decode_32,
	.is_taken = is_taken,
	.arguments = { ON_STACK(4), ON_STACK(8), ON_STACK(12), ON_STACK(16), ON_STACK(20),
		       ON_STACK(24), ON_STACK(28), ON_STACK(32), ON_STACK(36), ON_STACK(40) },
	.result = AS(REGISTER("ax"), U32),
	.link = ON_STACK(0),
	.used_link = ON_STACK(-4),
	.register_numbers = register_numbers_32,
	.register_count = sizeof(register_numbers_32),
	.frame_pointer = BP_32,
	.stack_pointer = SP_32,
	.program_counter = IP_32,
	.return_address = IP_32,
	.call_size = 4,
	.address_mask = UINT32_MAX,
};
