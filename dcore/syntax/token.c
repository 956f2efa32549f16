#include "dcore/syntax/token.h"

#include <string.h>

struct spelling {
	const char *text;
	size_t length;
	enum token_kind kind;
	enum keyword_role role;
};

#define ROW(identifier, text, role) { text, sizeof(text) - 1, TOKEN_##identifier, KEYWORD_##role },

static const struct spelling operators[] = {
#define OPERATOR(identifier, text) ROW(identifier, text, NONE)
#define KEYWORD(identifier, text, role)
#include "dcore/syntax/tokens.def"
#undef OPERATOR
#undef KEYWORD
};

static const struct spelling keywords[] = {
#define OPERATOR(identifier, text)
#define KEYWORD ROW
#include "dcore/syntax/tokens.def"
#undef OPERATOR
#undef KEYWORD
};

/* Each is followed by a NUL, so that it can serve as its own spelling. */
static const char single_operators[] = ";\0=\0(\0)\0,\0{\0}\0[\0]\0*\0/\0+\0-\0<\0>\0"
				       "!\0~\0%\0&\0|\0^\0?\0:\0.";

static const char *find_single(int character)
{
	return character ? memchr(single_operators, character, sizeof(single_operators)) : NULL;
}

int token_match_operator(const char *text, size_t *length)
{
	for (const struct spelling *row = operators; row < operators + COUNT_OF(operators); row++) {
		if (*text == *row->text && !strncmp(text, row->text, row->length)) {
			*length = row->length;
			return row->kind;
		}
	}
	*length = 1;
	return find_single(*text) ? *text : 0;
}

bool token_match_keyword(struct token *token, const char *word, size_t length)
{
	for (const struct spelling *row = keywords; row < keywords + COUNT_OF(keywords); row++) {
		if (length == row->length && *word == *row->text &&
		    !memcmp(word, row->text, length)) {
			token->kind = row->kind;
			token->role = row->role;
			token->text = row->text;
			return true;
		}
	}
	return false;
}

const char *token_spelling(int kind)
{
	if (kind < TOKEN_END)
		return find_single(kind);
	if (kind < (int)keywords->kind)
		return operators[kind - operators->kind].text;
	return keywords[kind - keywords->kind].text;
}
