/* stray.c - name a character that is not D, since many look like one that is. */
#include <string.h>

#include "dcore/base/text.h"
#include "dcore/syntax/lexer.h"

static const struct {
	uint32_t first, last;
	const char *name, *remedy;
} lookalikes[] = {
	{ 0x00a0, 0x00a0, "no-break space", "type an ordinary space" },
	{ 0x00ad, 0x00ad, "soft hyphen", "delete it" },
	{ 0x00d7, 0x00d7, "multiplication sign", "type *" },
	{ 0x2000, 0x200a, "typographic space", "type an ordinary space" },
	{ 0x200b, 0x200f, "zero-width character", "delete it" },
	{ 0x2010, 0x2011, "typographic hyphen", "type -" },
	{ 0x2013, 0x2013, "en dash", "type -" },
	{ 0x2014, 0x2014, "em dash", "type - or --" },
	{ 0x2018, 0x201b, "curly single quote", "type ' or `" },
	{ 0x201c, 0x201f, "curly double quote", "type \"" },
	{ 0x2026, 0x2026, "ellipsis", "type ..." },
	{ 0x202f, 0x202f, "narrow no-break space", "type an ordinary space" },
	{ 0x2212, 0x2212, "minus sign", "type -" },
	{ 0x3000, 0x3000, "ideographic space", "type an ordinary space" },
	{ 0xfeff, 0xfeff, "byte-order mark", "delete it" },
};

int lex_stray_character(struct lexer *lexer)
{
	struct diag *diag = lexer->syntax->diag;
	struct loc loc = lexer_loc(lexer);
	size_t length = text_character_length(lexer->at, strnlen(lexer->at, 4));

	if (!length)
		return diag_error(diag, loc, "D_SYNTAX", "stray byte 0x%02x, which is not UTF-8",
				  (unsigned char)*lexer->at);

	uint32_t code = text_code_point(lexer->at, length);

	for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
		if (code >= lookalikes[i].first && code <= lookalikes[i].last)
			return diag_error(diag, loc, "D_SYNTAX", "stray %s (U+%04X); %s",
					  lookalikes[i].name, code, lookalikes[i].remedy);
	return diag_error(diag, loc, "D_SYNTAX", "stray character '%.*s' (U+%04X)", (int)length,
			  lexer->at, code);
}
