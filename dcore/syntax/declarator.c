/* declarator.c - parse the part of a declaration around the name, such as `*x[4]`. */
#include "dcore/syntax/parser.h"

static bool is_specifier(const struct token *token)
{
	return token->role == KEYWORD_TYPE || token->role == KEYWORD_QUALIFIER;
}

/* Whether the token can begin an operand but cannot follow one. */
static bool only_begins_operand(const struct token *token)
{
	switch (token->kind) {
	case TOKEN_NAME:
	case TOKEN_NUMBER:
	case TOKEN_TEXT:
	case TOKEN_SELF:
	case TOKEN_THIS:
	case TOKEN_OFFSETOF:
	case TOKEN_SIZEOF:
	case TOKEN_ALIGNOF:
	case TOKEN_STRINGOF:
	case TOKEN_XLATE:
	case '(':
	case '!':
	case '~':
		return true;
	default:
		return false;
	}
}

static bool may_begin_operand(const struct token *token)
{
	int kind = token->kind;

	return kind == '+' || kind == '-' || kind == '*' || kind == '&' ||
	       kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT;
}

/* Looking a name up may load the kernel's types, so the tokens around it decide where they can. */
bool type_follows(struct parser *parser)
{
	const struct token *opener = parser->token, *name = opener + 1;

	if (name->kind != TOKEN_NAME)
		return is_specifier(name);

	const struct token *after = name + 1;

	if (after->kind == TOKEN_NAME || after->role == KEYWORD_QUALIFIER)
		return opener->kind == '[' || after->role;
	if (after->kind == '*') {
		while (after->kind == '*' || after->role == KEYWORD_QUALIFIER)
			after++;
		if (after->kind == ')' || after->kind == ']' || after->kind == ',')
			return true;
		return opener->kind == '[' && names_type(parser, name->text);
	}
	if (opener->kind == '[')
		return after->kind == ',' || (after->kind == ']' && names_type(parser, name->text));
	if (after->kind == '[' || (after->kind == '(' && after[1].kind == '*'))
		return is_known_type(parser, name->text);
	if (after->kind != ')')
		return false;
	if (opener[-1].kind == TOKEN_SIZEOF || opener[-1].kind == TOKEN_ALIGNOF ||
	    may_begin_operand(after + 1))
		return names_type(parser, name->text);
	return only_begins_operand(after + 1);
}

struct ast_field *parse_parameter(struct parser *parser)
{
	struct loc loc = parser->token->loc;
	struct specifiers specifiers;

	if (!parse_specifiers(parser, &specifiers))
		return NULL;
	if (specifiers.class && specifiers.class != TOKEN_REGISTER)
		return syntax_error(parser, loc, "D_DECL_PARMCLASS", "%s has no meaning here",
				    token_spelling(specifiers.class));

	struct ast_field *field = parse_declarator(parser, &specifiers);

	if (field && field->name)
		note_name(parser, field->name, false, false);
	return field;
}

bool parse_parameters(struct parser *parser, int closer, struct ast_field **list)
{
	if (accept(parser, closer))
		return true;
	do {
		if (parser->token->kind == TOKEN_ELLIPSIS && closer == ']')
			return syntax_error(parser, parser->token->loc, "D_DECL_PROTO_VARARGS",
					    "an array has a fixed number of keys");
		if (accept(parser, TOKEN_ELLIPSIS))
			break;
		*list = parse_parameter(parser);
		if (!*list)
			return false;
		list = &(*list)->next;
	} while (accept(parser, ','));
	return expect(parser, closer);
}

struct ast_type *parse_type_name(struct parser *parser)
{
	struct ast_field *field = parse_parameter(parser);

	if (field && field->name)
		return syntax_error(parser, field->loc, "D_SYNTAX",
				    "syntax error: expected only a type, not the name %s",
				    field->name);
	return field ? field->type : NULL;
}

static struct ast_type *parse_suffix(struct parser *parser)
{
	struct ast_type *type = new_type(parser, AST_TYPE_ARRAY);

	if (accept(parser, '(')) {
		type->kind = AST_TYPE_FUNCTION;
		return parse_parameters(parser, ')', &type->fields) ? type : NULL;
	}
	if (parser->token[1].kind == TOKEN_ELLIPSIS || type_follows(parser)) {
		take(parser);
		type->kind = AST_TYPE_KEYED;
		return parse_parameters(parser, ']', &type->fields) ? type : NULL;
	}
	take(parser);
	if (accept(parser, ']'))
		return type;
	type->length = parse_assignment(parser);
	return type->length && expect(parser, ']') ? type : NULL;
}

/* Stores the outermost derivation in `hole`, and returns the place left for the base type. */
static struct ast_type **parse_derivations(struct parser *parser, struct ast_field *field,
					   struct ast_type **hole);

static struct ast_type **parse_direct(struct parser *parser, struct ast_field *field,
				      struct ast_type **hole)
{
	const struct token *token = parser->token;

	if (token->kind == TOKEN_NAME) {
		field->loc = token->loc;
		field->name = take(parser)->text;
	} else if (token->kind == '(' &&
		   (token[1].kind == '*' || token[1].kind == '(' ||
		    (token[1].kind == TOKEN_NAME && !is_known_type(parser, token[1].text)))) {
		take(parser);
		hole = parse_derivations(parser, field, hole);
		if (!hole || !expect(parser, ')'))
			return NULL;
	}
	while (parser->token->kind == '[' || parser->token->kind == '(') {
		*hole = parse_suffix(parser);
		if (!*hole)
			return NULL;
		hole = &(*hole)->target;
	}
	return hole;
}

static struct ast_type **parse_derivations(struct parser *parser, struct ast_field *field,
					   struct ast_type **hole)
{
	if (!enter(parser))
		return NULL;
	if (parser->token->kind != '*')
		return leave(parser, parse_direct(parser, field, hole));

	struct ast_type *pointer = new_type(parser, AST_TYPE_POINTER);

	do {
		take(parser);
		if (!parse_attributes(parser, &field->attributes))
			return leave(parser, NULL);
	} while (parser->token->role == KEYWORD_QUALIFIER);
	hole = parse_derivations(parser, field, hole);
	if (hole)
		*hole = pointer;
	return leave(parser, hole ? &pointer->target : NULL);
}

struct ast_field *parse_declarator(struct parser *parser, const struct specifiers *specifiers)
{
	struct ast_field *field = arena_new(parser->syntax->arena, struct ast_field);

	field->loc = parser->token->loc;
	field->attributes = specifiers->attributes;

	struct ast_type **hole = parse_derivations(parser, field, &field->type);

	if (!hole)
		return NULL;
	*hole = specifiers->type;
	return parse_attributes(parser, &field->attributes) ? field : NULL;
}
