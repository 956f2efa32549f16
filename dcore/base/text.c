#include "dcore/base/text.h"

#include <string.h>

uint32_t text_code_point(const char *bytes, size_t length)
{
	uint32_t code = (unsigned char)bytes[0] & (length == 1 ? 0x7f : 0x7f >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (bytes[i] & 0x3f);
	return code;
}

size_t text_character_length(const char *bytes, size_t available)
{
	static const unsigned smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = bytes[0];

	if (lead < 0x80)
		return 1;

	size_t length = __builtin_clz(~((unsigned)lead << 24));

	if (length < 2 || length > 4 || length > available)
		return 0;
	for (size_t i = 1; i < length; i++)
		if (!text_continues_character(bytes[i]))
			return 0;

	uint32_t code = text_code_point(bytes, length);

	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

static bool is_control(const unsigned char *character)
{
	return character[0] < ' ' || character[0] == 0x7f ||
	       (character[0] == 0xc2 && character[1] < 0xa0);
}

void text_escape(struct strbuf *out, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length;) {
		const unsigned char *character = (const unsigned char *)bytes + i;
		size_t size = text_character_length(bytes + i, length - i);

		if (size && !is_control(character)) {
			strbuf_add(out, character, size);
			i += size;
			continue;
		}
		if (*character >= '\a' && *character <= '\r')
			strbuf_printf(out, "\\%c", "abtnvfr"[*character - '\a']);
		else
			strbuf_printf(out, "\\%03o", *character);
		i++;
	}
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}
