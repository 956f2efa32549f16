/* span.h - a run of bytes that belong to someone else, and a scanner's steps over it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *at, *end;
};

/* For functions that are much cheaper once they see that an argument is a constant. */
#define SPAN_INLINE static inline __attribute__((always_inline))

/* The arguments for a "%.*s". */
#define SPAN_ARGS(span) (int)span_length(span), (span).at

SPAN_INLINE struct span span_of(const char *text)
{
	return (struct span){ text, text + strlen(text) };
}

static inline size_t span_length(struct span span)
{
	return span.end - span.at;
}

static inline bool span_is_empty(struct span span)
{
	return span.at == span.end;
}

SPAN_INLINE bool span_starts_with(struct span span, const char *prefix)
{
	/* The compiler makes that a few comparisons of words. */
	if (__builtin_constant_p(strlen(prefix)))
		return span_length(span) >= strlen(prefix) &&
		       !memcmp(span.at, prefix, strlen(prefix));
	/* Most tries fail at the first byte, so a loop beats strlen() and memcmp(). */
	for (; *prefix; prefix++)
		if (span_is_empty(span) || *span.at++ != *prefix)
			return false;
	return true;
}

SPAN_INLINE bool span_equals(struct span span, const char *text)
{
	return span_starts_with(span, text) && span_length(span) == strlen(text);
}

static inline bool span_is_same(struct span a, struct span b)
{
	return span_length(a) == span_length(b) &&
	       (a.at == b.at || span_is_empty(a) || !memcmp(a.at, b.at, span_length(a)));
}

/* Each span_take and span_drop moves past what it names, or returns false and stays. */
SPAN_INLINE bool span_take(struct span *span, const char *prefix)
{
	if (!span_starts_with(*span, prefix))
		return false;
	span->at += strlen(prefix);
	return true;
}

SPAN_INLINE bool span_drop_suffix(struct span *span, const char *suffix)
{
	size_t length = strlen(suffix);

	if (span_length(*span) < length || memcmp(span->end - length, suffix, length) != 0)
		return false;
	span->end -= length;
	return true;
}

/* For each byte: its value as a digit or a letter, from 1; 37 for an underscore; or else 0. */
extern const uint8_t span_word_bytes[256];

bool span_digits_fit(struct span digits, unsigned base);

/* Digits in base 8, 10 or 16, whose value fits. */
SPAN_INLINE bool span_take_digits(struct span *span, unsigned base, uint64_t *value)
{
	const char *at = span->at;
	uint64_t sum = 0;

	for (; at < span->end; at++) {
		unsigned digit = base > 10 ? span_word_bytes[(uint8_t)*at] - 1U
					   : (uint8_t)*at - (unsigned)'0';

		if (digit >= base)
			break;
		sum = sum * base + digit;
	}
	/* Any 15 digits fit. */
	if (at == span->at ||
	    (at - span->at > 15 && !span_digits_fit((struct span){ span->at, at }, base)))
		return false;
	span->at = at;
	*value = sum;
	return true;
}

/* The same with an optional minus sign, and in base 16 after an optional 0x. */
SPAN_INLINE bool span_take_number(struct span *span, unsigned base, uint64_t *value)
{
	struct span rest = *span;
	bool is_negative = span_take(&rest, "-");

	if (span_take(&rest, "0x") ? !span_take_digits(&rest, 16, value)
				   : !span_take_digits(&rest, base, value))
		return false;
	if (is_negative)
		*value = -*value;
	*span = rest;
	return true;
}

/* A decimal such as 12.5, times 10 to the power of `places`, which is at most 9. */
bool span_take_fixed_point(struct span *span, unsigned places, uint64_t *value);

static inline bool span_take_spaces(struct span *span)
{
	const char *start = span->at, *at = start;

	while (at < span->end && (*at == ' ' || *at == '\t'))
		at++;
	span->at = at;
	return at != start;
}

/* Letters, digits and underscores; empty if there are none. */
static inline struct span span_take_word(struct span *span)
{
	const char *start = span->at, *at = start;

	while (at < span->end && span_word_bytes[(uint8_t)*at])
		at++;
	span->at = at;
	return (struct span){ start, at };
}

/* What comes before the next separator, or all that is left. Moves past the separator. */
static inline struct span span_take_until(struct span *span, char separator)
{
	const char *found =
		span_is_empty(*span) ? NULL : memchr(span->at, separator, span_length(*span));
	struct span before = { span->at, found ? found : span->end };

	span->at = found ? found + 1 : span->end;
	return before;
}

/* What follows the first occurrence of `text`. */
bool span_find_after(struct span span, const char *text, struct span *rest);

static inline struct span span_trim(struct span span)
{
	span_take_spaces(&span);
	while (span.at < span.end && (span.end[-1] == ' ' || span.end[-1] == '\t'))
		span.end--;
	return span;
}
