#include "backend-tracefs/offline/input/span.h"

/* 36 for what is neither a digit nor a letter. */
static unsigned digit_value(char byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	byte |= 'a' - 'A';
	return byte >= 'a' && byte <= 'z' ? byte - 'a' + 10 : 36;
}

bool span_take_digits(struct span *span, unsigned base, uint64_t *value)
{
	const char *at = span->at;
	uint64_t sum = 0;

	for (; at < span->end && digit_value(*at) < base; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit_value(*at), &sum))
			return false;
	if (at == span->at)
		return false;
	span->at = at;
	*value = sum;
	return true;
}

bool span_take_number(struct span *span, unsigned base, uint64_t *value)
{
	struct span rest = *span;
	bool is_negative = span_take(&rest, "-");

	if (!span_take_digits(&rest, span_take(&rest, "0x") ? 16 : base, value))
		return false;
	if (is_negative)
		*value = -*value;
	*span = rest;
	return true;
}

bool span_take_fixed_point(struct span *span, unsigned places, uint64_t *value)
{
	struct span rest = *span;

	if (!span_take_digits(&rest, 10, value))
		return false;

	bool has_fraction = span_take(&rest, ".");

	while (places--) {
		bool has_digit = has_fraction && rest.at < rest.end && digit_value(*rest.at) < 10;

		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, has_digit ? digit_value(*rest.at++) : 0, value))
			return false;
	}
	*span = rest;
	return true;
}

static bool is_space(char byte)
{
	return byte == ' ' || byte == '\t';
}

bool span_take_spaces(struct span *span)
{
	const char *start = span->at;

	while (span->at < span->end && is_space(*span->at))
		span->at++;
	return span->at != start;
}

struct span span_take_word(struct span *span)
{
	const char *start = span->at;

	while (span->at < span->end && (digit_value(*span->at) < 36 || *span->at == '_'))
		span->at++;
	return (struct span){ start, span->at };
}

struct span span_take_until(struct span *span, char separator)
{
	const char *found =
		span_is_empty(*span) ? NULL : memchr(span->at, separator, span_length(*span));
	struct span before = { span->at, found ? found : span->end };

	span->at = found ? found + 1 : span->end;
	return before;
}

bool span_find_after(struct span span, const char *text, struct span *rest)
{
	const char *found =
		span_is_empty(span) ? NULL : memmem(span.at, span_length(span), text, strlen(text));

	if (found)
		*rest = (struct span){ found + strlen(text), span.end };
	return found;
}

struct span span_trim(struct span span)
{
	span_take_spaces(&span);
	while (span.at < span.end && is_space(span.end[-1]))
		span.end--;
	return span;
}
