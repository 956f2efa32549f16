/* encoding.h - takes apart an instruction that is one number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct encoding {
	uint32_t mask, bits;
};

static inline bool is(uint32_t word, struct encoding encoding)
{
	return (word & encoding.mask) == encoding.bits;
}

static inline uint32_t field(uint32_t word, int lowest, int width)
{
	return word >> lowest & ((1u << width) - 1);
}

static inline uint64_t signed_field(uint32_t word, int lowest, int width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);

	return (field(word, lowest, width) ^ sign) - sign;
}
