/* x86_64.c - the x86-64 instruction set, with the System V ABI. */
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
