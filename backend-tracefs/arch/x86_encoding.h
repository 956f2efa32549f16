/*
 * x86_encoding.h - splits one x86 instruction into its fields.
 *
 * It knows which opcodes there are and how long their operands are, and not what they mean.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers are those that a vector prefix gives. */
enum x86_map {
	X86_ONE_BYTE,
	X86_0F,
	X86_0F38,
	X86_0F3A
};

enum {
	X86_REX_B = 1,
	X86_REX_X = 2,
	X86_REX_W = 8
};

struct x86_encoding {
	unsigned word_size;
	unsigned length;
	const uint8_t *prefixes; /* those before the opcode or the vector prefix */
	unsigned prefix_count;
	uint8_t rex;
	bool is_vector;	 /* VEX, EVEX or XOP; `rex` then has only the B bit */
	bool implies_66; /* its vector prefix stands for that one */
	unsigned map;
	uint8_t opcode;
	uint8_t mod, reg, rm, sib; /* zero where there is none */
	int64_t displacement, immediate;
};

/* Returns false for bytes that are no instruction, or only the start of one. */
bool x86_split(const uint8_t *bytes, size_t size, unsigned word_size,
	       struct x86_encoding *encoding);

static inline bool x86_has_prefix(const struct x86_encoding *encoding, uint8_t prefix)
{
	for (unsigned i = 0; i < encoding->prefix_count; i++)
		if (encoding->prefixes[i] == prefix)
			return true;
	return false;
}
