/* byte_order.h - unaligned loads of integers that may be in the other byte order. */
#pragma once

#include <byteswap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint16_t load_16(const void *at, bool is_swapped)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return is_swapped ? bswap_16(value) : value;
}

static inline uint32_t load_32(const void *at, bool is_swapped)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return is_swapped ? bswap_32(value) : value;
}

static inline uint64_t load_64(const void *at, bool is_swapped)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return is_swapped ? bswap_64(value) : value;
}

/* A C long of the traced machine, which has 4 or 8 bytes. */
static inline uint64_t load_long(const void *at, unsigned size, bool is_swapped)
{
	return size == 8 ? load_64(at, is_swapped) : load_32(at, is_swapped);
}
