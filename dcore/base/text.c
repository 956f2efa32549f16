#include "dcore/base/text.h"

#include <string.h>
#include <sys/param.h>

size_t text_character_length(const char *bytes, size_t available)
{
	static const unsigned smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = bytes[0];

	if (lead < 0x80)
		return 1;

	size_t length = __builtin_clz(~((unsigned)lead << 24));

	if (length < 2 || length > 4 || length > available)
		return 0;

	unsigned code = lead & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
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

enum {
	LONGEST_WORD = 63
};

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t word_length = strlen(nearest->word), name_length = strlen(name);
	size_t allowed = (word_length + 1) / 3;

	if (MAX(word_length, name_length) > LONGEST_WORD || name_length > word_length + allowed ||
	    word_length > name_length + allowed)
		return;

	size_t distance = edit_distance(nearest->word, word_length, name, name_length);

	/* The wrong case is one slip, however long the word. */
	if (distance && !strcasecmp(nearest->word, name))
		distance = 1;

	if (distance && distance <= allowed && (!nearest->best || distance < nearest->distance)) {
		nearest->best = name;
		nearest->distance = distance;
	}
}
