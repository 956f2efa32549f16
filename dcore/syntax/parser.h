/* parser.h - what the parts of the parser share. A rule that fails returns NULL, false or -1. */
#pragma once

#include "dcore/syntax/parse.h"

struct parser {
	struct syntax *syntax;
	const struct source *source;
	const struct token *token; /* the next one; never past TOKEN_END */
	unsigned nesting;
	struct ast_declaration **next_declaration;
	struct ast_probe **next_probe;
};

static inline const struct token *take(struct parser *parser)
{
	return parser->token->kind == TOKEN_END ? parser->token : parser->token++;
}

static inline bool accept(struct parser *parser, int kind)
{
	return parser->token->kind == kind && take(parser);
}

/* parser.c */
bool expect(struct parser *parser, int kind);
/* Reports that the next token is not what the grammar wants. */
void *expected(struct parser *parser, const char *wanted);
void *syntax_error(struct parser *parser, struct loc loc, const char *tag, const char *format, ...)
	PRINTF_LIKE(4, 5);
/* After an opening bracket, steps past the one that closes it. */
bool skip_through(struct parser *parser, int opener, int closer);
void *too_deep(struct parser *parser, struct loc loc);
bool has_room_for_member(struct parser *parser, size_t count);
/* Brackets each rule that can lead back to itself. leave() passes its result through. */
bool enter(struct parser *parser);
void *leave(struct parser *parser, void *result);
/* Records what a name stands for. Only a declaration changes an earlier answer. */
void note_name(struct parser *parser, const char *name, bool is_type, bool is_declaration);
bool is_known_type(const struct parser *parser, const char *name);
/* The same, but asks about a name that no source has shown. */
bool names_type(struct parser *parser, const char *name);

/* expression.c */
struct ast *parse_expression(struct parser *parser);
struct ast *parse_assignment(struct parser *parser);
struct ast *parse_block(struct parser *parser);

/* attribute.c: adds any that come next to `attributes`. */
bool parse_attributes(struct parser *parser, struct ast_attributes *attributes);

/* specifier.c */
struct specifiers {
	int class; /* a token kind, or 0 */
	struct ast_type *type;
	struct ast_attributes attributes; /* for each declarator */
};

bool parse_specifiers(struct parser *parser, struct specifiers *specifiers);
struct ast_type *new_type(struct parser *parser, enum ast_type_kind kind);

/* declarator.c */
/* The name is NULL where there is none. */
struct ast_field *parse_declarator(struct parser *parser, const struct specifiers *specifiers);
struct ast_field *parse_parameter(struct parser *parser);
/* After the opening bracket, and through `closer`. */
bool parse_parameters(struct parser *parser, int closer, struct ast_field **list);
struct ast_type *parse_type_name(struct parser *parser);
/* Whether a type, not an expression, follows the next token, which is a ( or a [. */
bool type_follows(struct parser *parser);

/* declaration.c */
bool parse_declaration(struct parser *parser);
struct ast_declaration *add_declaration(struct parser *parser, enum ast_declaration_kind kind,
					const struct ast_field *declarator);
