/*
 * lexer.c - cut a source into tokens.
 *
 * A probe description such as tick-1s or syscall::*read* follows no rule of the rest of the
 * language, so the lexer tracks just enough structure to know where one may stand.
 */
#include "dcore/syntax/lexer.h"

#include <string.h>

#include "dcore/base/text.h"

enum place {
	BETWEEN_ITEMS,
	IN_DECLARATION,
	AFTER_DESCRIPTION,
	AFTER_COMMA, /* in a list of descriptions */
	IN_CLAUSE,   /* or in a C function or a provider; its last brace ends it */
};

struct structure {
	enum place place;
	size_t braces;
	int first, previous; /* token kinds; the first is a declaration's */
};

void lexer_advance(struct lexer *lexer)
{
	if (*lexer->at++ != '\n')
		return;
	lexer->line_start = lexer->at;
	lexer->line++;
}

static int skip_comment(struct lexer *lexer)
{
	const char *end = strstr(lexer->at + 2, "*/");

	if (!end)
		return diag_error(lexer->syntax->diag, lexer_loc(lexer), "D_SYNTAX",
				  "this comment has no closing */");
	while (lexer->at < end + 2)
		lexer_advance(lexer);
	return 0;
}

/* A backslash that ends a line. Text from a web page often has blanks after it. */
static bool at_continuation(const char *text)
{
	return *text == '\\' && text[1 + strspn(text + 1, " \t")] == '\n';
}

int lexer_skip_blanks(struct lexer *lexer)
{
	for (;;) {
		const char *at = lexer->at;

		if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v') {
			lexer->at++;
		} else if (at_continuation(at)) {
			lexer->at = strchr(at, '\n');
			lexer_advance(lexer);
		} else if (at[0] == '/' && at[1] == '/') {
			lexer->at += strcspn(at, "\n");
		} else if (at[0] != '/' || at[1] != '*') {
			return 0;
		} else if (skip_comment(lexer) < 0) {
			return -1;
		}
	}
}

static bool at_directive(const struct lexer *lexer)
{
	return *lexer->at == '#' &&
	       lexer->line_start + strspn(lexer->line_start, " \t\f\v") == lexer->at;
}

/* Pragmas, #error and the preprocessor's line markers keep their meaning. */
static bool at_hash_comment(const struct lexer *lexer)
{
	if (*lexer->at != '#' || !lexer->syntax->has_hash_comments)
		return false;

	const char *word = lexer->at + 1 + strspn(lexer->at + 1, " \t");
	const char *after_number = word + strspn(word, "0123456789");

	return !at_directive(lexer) ||
	       !(text_starts_with(word, "pragma") || text_starts_with(lexer->at, "#error") ||
		 (after_number > word && text_starts_with(after_number, " \"")));
}

static int skip_to_token(struct lexer *lexer)
{
	while (lexer_skip_blanks(lexer) == 0) {
		if (*lexer->at == '\n')
			lexer_advance(lexer);
		else if (at_hash_comment(lexer))
			lexer->at += strcspn(lexer->at, "\n");
		else if (!at_directive(lexer))
			return 0;
		else if (lex_directive(lexer) < 0)
			break;
	}
	return -1;
}

static size_t description_length(const char *text)
{
	size_t length = 0;

	for (;; length++) {
		length += name_length(text + length);
		if (!text[length] || !strchr("-$:.`?*\\[]!+@", text[length]) ||
		    at_continuation(text + length))
			return length;
	}
}

/* int*x; and foo_t *x; are declarations, though each begins like a description. pspec makes the
 * first one. */
static bool at_declaration(const struct lexer *lexer)
{
	size_t length = description_length(lexer->at);
	struct token word = { 0 };

	if (memchr(lexer->at, ':', length) || memchr(lexer->at, '-', length))
		return false;
	if (!length)
		return true;
	if (lexer->syntax->options->pspec && length > name_length(lexer->at))
		return false;
	if (token_match_keyword(&word, lexer->at, name_length(lexer->at)))
		return word.role < KEYWORD_OTHER;

	const char *next = lexer->at + length + strspn(lexer->at + length, " \t\n");

	return is_name_start(*next) || *next == '*' || *next == '(' || *next == ';';
}

static int lex_description(struct lexer *lexer, struct token *token)
{
	size_t length = description_length(lexer->at);

	token->kind = TOKEN_DESCRIPTION;
	token->text = expand_macros(lexer->syntax, lexer->at, length, token->loc);
	lexer->at += length;
	return token->text ? 0 : -1;
}

/* Of a scope and its backquote, or 0. A module's name may have dots, as libc.so.6 has. */
static size_t scope_length(const char *text)
{
	size_t length = 0;

	while (is_name_start(text[length]) || is_digit(text[length]) || text[length] == '.')
		length++;
	return text[length] == '`' ? length + 1 : 0;
}

/* A backquote puts a name in the scope of the kernel, of a module or of a process. */
static void lex_name(struct lexer *lexer, struct token *token)
{
	const char *start = lexer->at;

	while (scope_length(lexer->at))
		lexer->at += scope_length(lexer->at);
	lexer->at += name_length(lexer->at);
	if (token_match_keyword(token, start, lexer->at - start))
		return;
	token->kind = TOKEN_NAME;
	token->text = arena_strndup(lexer->syntax->arena, start, lexer->at - start);
}

static void lex_aggregation(struct lexer *lexer, struct token *token)
{
	size_t length = name_length(++lexer->at);

	token->kind = TOKEN_AGGREGATION;
	token->text = arena_strndup(lexer->syntax->arena, lexer->at, length);
	lexer->at += length;
}

static int lex_token(struct lexer *lexer, struct token *token)
{
	char first = *lexer->at;
	size_t length;

	if (is_digit(first))
		return lex_number(lexer, token);
	if (first == '\'')
		return lex_character(lexer, token);
	if (first == '"')
		return lex_text(lexer, token);
	if (first == '$')
		return lex_macro(lexer, token);
	if (is_name_start(first) || first == '`') {
		lex_name(lexer, token);
	} else if (first == '@') {
		lex_aggregation(lexer, token);
	} else {
		token->kind = token_match_operator(lexer->at, &length);
		if (!token->kind)
			return lex_stray_character(lexer);
		lexer->at += length;
	}
	return 0;
}

/* After `f(void)` or `provider name`. */
static bool is_before_body(const struct structure *structure)
{
	return !structure->braces &&
	       (structure->previous == ')' ||
		(structure->first == TOKEN_NAME && structure->previous == TOKEN_NAME));
}

static void follow_structure(struct structure *structure, int kind)
{
	if (structure->place == BETWEEN_ITEMS)
		structure->first = kind;
	if (kind == TOKEN_DESCRIPTION)
		structure->place = AFTER_DESCRIPTION;
	else if (structure->place == AFTER_DESCRIPTION)
		structure->place = kind == ',' ? AFTER_COMMA : IN_CLAUSE;
	else if (structure->place == BETWEEN_ITEMS)
		structure->place = IN_DECLARATION;
	else if (kind == '{' && is_before_body(structure))
		structure->place = IN_CLAUSE;
	structure->previous = kind;

	structure->braces += kind == '{';
	structure->braces -= kind == '}' && structure->braces;
	if (!structure->braces && kind == (structure->place == IN_CLAUSE ? '}' : ';'))
		structure->place = BETWEEN_ITEMS;
}

static bool at_description(const struct lexer *lexer, enum place place)
{
	if (lexer->source->role == SOURCE_LIBRARY && place == BETWEEN_ITEMS)
		return false;
	if (place == AFTER_COMMA)
		return description_length(lexer->at);
	return place == BETWEEN_ITEMS && !at_declaration(lexer);
}

static int lex_all(struct lexer *lexer, token_list *tokens)
{
	struct structure structure = { .place = BETWEEN_ITEMS };

	while (skip_to_token(lexer) == 0) {
		struct token token = { .kind = TOKEN_END, .loc = lexer_loc(lexer) };
		int status = 0;

		if (at_description(lexer, structure.place))
			status = lex_description(lexer, &token);
		else if (*lexer->at)
			status = lex_token(lexer, &token);
		if (status < 0)
			break;
		token.end = lexer->at;
		vec_push(tokens, token);
		if (token.kind == TOKEN_END)
			return 0;
		follow_structure(&structure, token.kind);
	}
	return -1;
}

/* Drops a byte-order mark, and ends each line with a bare LF. */
static char *clean_copy(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1), *out = copy;
	size_t i = length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;

	for (; i < length; i++) {
		if (text[i] != '\r')
			*out++ = text[i];
		else if (i + 1 == length || text[i + 1] != '\n')
			*out++ = '\n';
	}
	return copy;
}

int lex_source(struct syntax *syntax, const struct source *source, token_list *tokens)
{
	if (source->length > MAX_SOURCE_BYTES)
		return diag_fail(syntax->diag, "%s is too long: the limit is %d MiB", source->name,
				 MAX_SOURCE_BYTES >> 20);
	if (memchr(source->text, '\0', source->length))
		return diag_error(syntax->diag, NO_LOC, "D_SYNTAX",
				  "%s has NUL bytes, so it is binary or UTF-16; D is UTF-8 text",
				  source->name);

	const char *text = clean_copy(syntax->arena, source->text, source->length);
	struct lexer lexer = { .syntax = syntax,
			       .source = source,
			       .at = text,
			       .file = arena_strdup(syntax->arena, source->name),
			       .line_start = text,
			       .line = 1 };

	return lex_all(&lexer, tokens);
}
