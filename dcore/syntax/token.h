/* token.h - the words of D. */
#pragma once

#include "dcore/base/diag.h"
#include "dcore/types/type.h"

/* An operator of one character is its own kind. */
enum token_kind {
	TOKEN_END = 256,
	TOKEN_NAME,
	TOKEN_AGGREGATION,
	TOKEN_DESCRIPTION,
	TOKEN_NUMBER,
	TOKEN_TEXT,
#define OPERATOR(identifier, spelling) TOKEN_##identifier,
#define KEYWORD(identifier, spelling, role) TOKEN_##identifier,
#include "dcore/syntax/tokens.def"
#undef OPERATOR
#undef KEYWORD
};

enum keyword_role {
	KEYWORD_NONE,
	KEYWORD_TYPE,
	KEYWORD_QUALIFIER,
	KEYWORD_CLASS,
	KEYWORD_DEFINITION,
	KEYWORD_OTHER,
	KEYWORD_RESERVED, /* C's, with no meaning in D */
};

struct token {
	int kind;
	enum keyword_role role;
	struct loc loc;
	const char *end; /* in the source */
	union {
		const char *text; /* of all but a number and an operator */
		uint64_t number;
	};
	const struct type *number_type;
};

static inline const char *loc_position(struct loc loc)
{
	return loc.line_start + loc.column - 1;
}

/* The operator that the text starts with, and its length; or 0. */
int token_match_operator(const char *text, size_t *length);
/* Makes the token the keyword that the word spells, if it spells one. */
bool token_match_keyword(struct token *token, const char *word, size_t length);
/* Of an operator or a keyword. */
const char *token_spelling(int kind);
