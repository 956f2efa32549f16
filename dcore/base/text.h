/* text.h - strings that come from scripts and from the traced system. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/strbuf.h"

/* The length of the UTF-8 character that starts here, or 0 if the bytes are not one. */
size_t text_character_length(const char *bytes, size_t available);
uint32_t text_code_point(const char *bytes, size_t length);
/* Appends the bytes, with control characters and invalid UTF-8 written as C escapes. */
void text_escape(struct strbuf *out, const char *bytes, size_t length);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

static inline bool text_continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* In ASCII, whatever the locale. */
static inline bool text_is_printable(int64_t code)
{
	return code >= ' ' && code <= '~';
}
