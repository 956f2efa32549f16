#include "backend-tracefs/offline/input/span.h"

#include <sys/param.h>

#define LETTERS                                                                                 \
	11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, \
		33, 34, 35, 36

const uint8_t span_word_bytes[256] = {
	['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = LETTERS, ['_'] = 37, ['a'] = LETTERS,
};

bool span_digits_fit(struct span digits, unsigned base)
{
	for (uint64_t sum = 0; digits.at < digits.end; digits.at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, span_word_bytes[(uint8_t)*digits.at] - 1, &sum))
			return false;
	return true;
}

bool span_take_fixed_point(struct span *span, unsigned places, uint64_t *value)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	 10000,
					   100000, 1000000, 10000000, 100000000, 1000000000 };
	struct span rest = *span;
	uint64_t whole, fraction = 0;

	if (!span_take_digits(&rest, 10, &whole))
		return false;
	if (span_take(&rest, ".")) {
		struct span digits = { rest.at, rest.at + MIN(span_length(rest), places) };

		span_take_digits(&digits, 10, &fraction);
		fraction *= powers[places - (digits.at - rest.at)];
		rest.at = digits.at;
	}
	if (__builtin_mul_overflow(whole, powers[places], value) ||
	    __builtin_add_overflow(*value, fraction, value))
		return false;
	*span = rest;
	return true;
}

bool span_find_after(struct span span, const char *text, struct span *rest)
{
	const char *found =
		span_is_empty(span) ? NULL : memmem(span.at, span_length(span), text, strlen(text));

	if (found)
		*rest = (struct span){ found + strlen(text), span.end };
	return found;
}
