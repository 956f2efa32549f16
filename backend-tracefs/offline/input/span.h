/* span.h - a run of bytes that belong to someone else, and a scanner's steps over it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *at, *end;
};

/* The arguments for a "%.*s". */
#define SPAN_ARGS(span) (int)span_length(span), (span).at

static inline struct span span_of(const char *text)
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

static inline bool span_starts_with(struct span span, const char *prefix)
{
	/* Most tries fail at the first byte, so a loop beats strlen() and memcmp(). */
	for (; *prefix; prefix++)
		if (span_is_empty(span) || *span.at++ != *prefix)
			return false;
	return true;
}

static inline bool span_equals(struct span span, const char *text)
{
	return span_starts_with(span, text) && span_length(span) == strlen(text);
}

static inline bool span_is_same(struct span a, struct span b)
{
	return span_length(a) == span_length(b) &&
	       (a.at == b.at || span_is_empty(a) || !memcmp(a.at, b.at, span_length(a)));
}

/* Each span_take and span_drop moves past what it names, or returns false and stays. */
static inline bool span_take(struct span *span, const char *prefix)
{
	if (!span_starts_with(*span, prefix))
		return false;
	span->at += strlen(prefix);
	return true;
}

static inline bool span_drop_suffix(struct span *span, const char *suffix)
{
	size_t length = strlen(suffix);

	if (span_length(*span) < length || memcmp(span->end - length, suffix, length) != 0)
		return false;
	span->end -= length;
	return true;
}

/* Digits in base 8, 10 or 16, whose value fits. */
bool span_take_digits(struct span *span, unsigned base, uint64_t *value);
/* The same with an optional minus sign, and in base 16 after an optional 0x. */
bool span_take_number(struct span *span, unsigned base, uint64_t *value);
/* A decimal such as 12.5, times 10 to the power of `places`. */
bool span_take_fixed_point(struct span *span, unsigned places, uint64_t *value);
bool span_take_spaces(struct span *span);
/* Letters, digits and underscores; empty if there are none. */
struct span span_take_word(struct span *span);
/* What comes before the next separator, or all that is left. Moves past the separator. */
struct span span_take_until(struct span *span, char separator);
/* What follows the first occurrence of `text`. */
bool span_find_after(struct span span, const char *text, struct span *rest);
struct span span_trim(struct span span);
