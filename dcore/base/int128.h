/* int128.h - 128-bit integers in two's complement, which compilers for 32-bit machines lack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Arithmetic wraps. All zeros is 0. */
struct int128 {
	uint64_t low, high;
};

static inline struct int128 int128_of(int64_t value)
{
	return (struct int128){ value, value < 0 ? UINT64_MAX : 0 };
}

static inline struct int128 int128_of_unsigned(uint64_t value)
{
	return (struct int128){ .low = value };
}

static inline bool int128_is_negative(struct int128 value)
{
	return (int64_t)value.high < 0;
}

static inline bool int128_is_zero(struct int128 value)
{
	return !value.low && !value.high;
}

static inline struct int128 int128_add(struct int128 a, struct int128 b)
{
	return (struct int128){ a.low + b.low, a.high + b.high + (a.low + b.low < a.low) };
}

static inline struct int128 int128_subtract(struct int128 a, struct int128 b)
{
	return (struct int128){ a.low - b.low, a.high - b.high - (a.low < b.low) };
}

static inline struct int128 int128_magnitude(struct int128 value)
{
	return int128_is_negative(value) ? int128_subtract(int128_of(0), value) : value;
}

struct int128 int128_multiply(struct int128 a, struct int128 b);
/* These give -1, 0 or 1. */
int int128_compare(struct int128 a, struct int128 b);
int int128_compare_unsigned(struct int128 a, struct int128 b);
/* These round towards zero, as C does. `remainder` may be NULL. */
struct int128 int128_divide(struct int128 dividend, int64_t divisor, int64_t *remainder);
struct int128 int128_divide_unsigned(struct int128 dividend, uint64_t divisor, uint64_t *remainder);

static inline struct int128 int128_product(int64_t a, int64_t b)
{
	return int128_multiply(int128_of(a), int128_of(b));
}
