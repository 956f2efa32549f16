/* text.h - strings that come from scripts and from the traced system. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/strbuf.h"

/* The length of the UTF-8 character that starts here, or 0 if the bytes are not one. */
size_t text_character_length(const char *bytes, size_t available);
/* Appends the bytes, with control characters and invalid UTF-8 written as C escapes. */
void text_escape(struct strbuf *out, const char *bytes, size_t length);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* In ASCII, whatever the locale. */
static inline bool text_is_printable(int64_t code)
{
	return code >= ' ' && code <= '~';
}

/* Finds, among names offered one by one, the one that a misspelt word most likely meant. */
struct nearest {
	const char *word;
	const char *best; /* NULL while nothing is close enough */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);
