#include "dcore/base/int128.h"

struct int128 int128_multiply(struct int128 a, struct int128 b)
{
	uint64_t a0 = (uint32_t)a.low, a1 = a.low >> 32, b0 = (uint32_t)b.low, b1 = b.low >> 32;
	uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (uint32_t)first;
	uint64_t carried = a1 * b1 + (first >> 32) + (second >> 32);

	return (struct int128){ a.low * b.low, carried + a.high * b.low + a.low * b.high };
}

int int128_compare_unsigned(struct int128 a, struct int128 b)
{
	if (a.high != b.high)
		return a.high < b.high ? -1 : 1;
	return (a.low > b.low) - (a.low < b.low);
}

int int128_compare(struct int128 a, struct int128 b)
{
	return int128_is_negative(b) - int128_is_negative(a) ?: int128_compare_unsigned(a, b);
}

struct int128 int128_divide_unsigned(struct int128 dividend, uint64_t divisor, uint64_t *remainder)
{
	struct int128 quotient = { 0, dividend.high / divisor };
	uint64_t rest = dividend.high % divisor;

	if (!rest) {
		quotient.low = dividend.low / divisor;
		rest = dividend.low % divisor;
	} else {
		for (int bit = 63; bit >= 0; bit--) {
			bool overflows = rest >> 63;

			rest = rest << 1 | (dividend.low >> bit & 1);
			if (overflows || rest >= divisor) {
				rest -= divisor;
				quotient.low |= UINT64_C(1) << bit;
			}
		}
	}
	if (remainder)
		*remainder = rest;
	return quotient;
}

struct int128 int128_divide(struct int128 dividend, int64_t divisor, int64_t *remainder)
{
	bool is_negative = int128_is_negative(dividend);
	uint64_t rest;
	struct int128 quotient = int128_divide_unsigned(
		int128_magnitude(dividend), int128_magnitude(int128_of(divisor)).low, &rest);

	if (remainder)
		*remainder = (int64_t)(is_negative ? -rest : rest);
	return is_negative == (divisor < 0) ? quotient : int128_subtract(int128_of(0), quotient);
}
