/* lexer.h - what the parts of the lexer share. */
#pragma once

#include "dcore/syntax/parse.h"

typedef VEC(struct token) token_list;

struct lexer {
	struct syntax *syntax;
	const struct source *source;
	const char *at;
	const char *file, *line_start;
	int line;
};

static inline struct loc lexer_loc(const struct lexer *lexer)
{
	return (struct loc){ lexer->file, lexer->line_start, lexer->line,
			     lexer->at - lexer->line_start + 1 };
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_name_start(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static inline size_t name_length(const char *text)
{
	size_t length = 0;

	while (is_name_start(text[length]) || is_digit(text[length]))
		length++;
	return length;
}

/* lexer.c: the list ends with TOKEN_END. */
int lex_source(struct syntax *syntax, const struct source *source, token_list *tokens);
/* Steps over one character, counting lines. */
void lexer_advance(struct lexer *lexer);
/* Steps over blanks and comments, up to the end of the line. */
int lexer_skip_blanks(struct lexer *lexer);

/* literal.c */
int lex_number(struct lexer *lexer, struct token *token);
int lex_character(struct lexer *lexer, struct token *token);
int lex_text(struct lexer *lexer, struct token *token);
/* Reads all of `length` bytes as an integer constant. */
int read_integer(const struct syntax *syntax, const char *text, size_t length, struct token *token);

/* macro.c */
int lex_macro(struct lexer *lexer, struct token *token);
/* A copy of the text with the value of each macro variable in its place. */
const char *expand_macros(struct syntax *syntax, const char *text, size_t length, struct loc loc);

/* directive.c: a line that starts with #. */
int lex_directive(struct lexer *lexer);

/* stray.c: reports the character at the lexer's position, which D has no use for. */
int lex_stray_character(struct lexer *lexer);
