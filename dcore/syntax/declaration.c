/* declaration.c - parse what stands between clauses. */
#include <string.h>

#include "dcore/syntax/parser.h"

struct ast_declaration *add_declaration(struct parser *parser, enum ast_declaration_kind kind,
					const struct ast_field *declarator)
{
	struct ast_declaration *declaration =
		arena_new(parser->syntax->arena, struct ast_declaration);

	*declaration = (struct ast_declaration){ .kind = kind,
						 .name = declarator->name,
						 .loc = declarator->loc,
						 .type = declarator->type,
						 .attributes = declarator->attributes };
	*parser->next_declaration = declaration;
	parser->next_declaration = &declaration->next;
	return declaration;
}

static bool has_plain_name(struct parser *parser, const struct ast_field *field)
{
	if (!field)
		return false;
	if (!field->name)
		return expected(parser, "a name");
	/* A library may stand in for a kernel variable that Linux lacks. */
	if (strchr(field->name, '`') && parser->source->role != SOURCE_LIBRARY)
		return syntax_error(parser, field->loc, "D_DECL_SCOPE",
				    "a declared name cannot have a backquote");
	return true;
}

static bool parse_inline(struct parser *parser)
{
	struct ast_field *field = parse_parameter(parser);

	if (!has_plain_name(parser, field) || !expect(parser, '='))
		return false;

	struct ast *value = parse_assignment(parser);

	if (!value)
		return false;
	note_name(parser, field->name, false, true);
	add_declaration(parser, DECLARE_INLINE, field)->value = value;
	return expect(parser, ';');
}

static struct ast_field *parse_translator_member(struct parser *parser)
{
	struct ast_field *field = arena_new(parser->syntax->arena, struct ast_field);

	if (parser->token->kind != TOKEN_NAME)
		return expected(parser, "a member's name or '}'");
	field->loc = parser->token->loc;
	field->name = take(parser)->text;
	field->value = expect(parser, '=') ? parse_assignment(parser) : NULL;
	return field->value && expect(parser, ';') ? field : NULL;
}

static bool parse_translator(struct parser *parser)
{
	struct ast_field *output = parse_parameter(parser);
	struct ast_field *input = output && expect(parser, '<') ? parse_parameter(parser) : NULL;
	struct ast_field *members = NULL;
	size_t count = 0;

	if (!has_plain_name(parser, input) || !expect(parser, '>') || !expect(parser, '{'))
		return false;
	for (struct ast_field **next = &members; !accept(parser, '}'); next = &(*next)->next) {
		*next = has_room_for_member(parser, count++) ? parse_translator_member(parser)
							     : NULL;
		if (!*next)
			return false;
	}

	struct ast_declaration *translator = add_declaration(parser, DECLARE_TRANSLATOR, output);

	translator->input = input;
	translator->members = members;
	return expect(parser, ';');
}

static bool at_word(const struct parser *parser, const char *word)
{
	return parser->token->kind == TOKEN_NAME && !strcmp(parser->token->text, word);
}

/* A hyphen is spelled as in C, with two underscores. */
static const char *parse_probe_name(struct parser *parser)
{
	STRBUF(name);

	do {
		if (parser->token->kind != TOKEN_NAME && !parser->token->role)
			return expected(parser, "a probe's name");
		strbuf_printf(&name, "%s%s", name.length ? "__" : "", take(parser)->text);
	} while (accept(parser, '-'));
	return arena_strdup(parser->syntax->arena, name.bytes);
}

/* Each is picked from the probe's own arguments by its name. A lone void is an empty list. */
static bool parse_translated_arguments(struct parser *parser)
{
	struct ast_field *fields = NULL;

	if (!expect(parser, '(') || !parse_parameters(parser, ')', &fields))
		return false;
	for (const struct ast_field *field = fields; field; field = field->next)
		if (!field->name && !(field->type->basic && field->type->basic->kind == TYPE_VOID))
			return syntax_error(parser, field->loc, "D_DECL_PROTO_NAME",
					    "an argument after the colon needs the name of one "
					    "before it");
	return true;
}

static bool parse_probe_declaration(struct parser *parser, const char *provider)
{
	struct ast_probe *probe = arena_new(parser->syntax->arena, struct ast_probe);

	if (!at_word(parser, "probe"))
		return expected(parser, "'probe' or '}'");
	take(parser);
	*probe = (struct ast_probe){ provider, .loc = parser->token->loc };
	probe->name = parse_probe_name(parser);
	if (!probe->name || !expect(parser, '(') ||
	    !parse_parameters(parser, ')', &probe->arguments))
		return false;
	if (accept(parser, ':') && !parse_translated_arguments(parser))
		return false;
	*parser->next_probe = probe;
	parser->next_probe = &probe->next;
	return expect(parser, ';');
}

/*
 * Tracing has no use for it: it reads the probes from the program itself. SystemTap's generator
 * needs no semicolon after it, so files that were written for that may have none.
 */
static bool parse_provider(struct parser *parser)
{
	const char *provider = parser->token[1].text;

	parser->token += 3;
	while (!accept(parser, '}'))
		if (!parse_probe_declaration(parser, provider))
			return false;
	return true;
}

static void declare(struct parser *parser, int class, const struct ast_field *field)
{
	enum ast_declaration_kind kind = DECLARE_VARIABLE;

	if (class == TOKEN_TYPEDEF)
		kind = DECLARE_TYPEDEF;
	else if (class == TOKEN_EXTERN || field->type->kind == AST_TYPE_FUNCTION)
		kind = DECLARE_EXTERN;

	struct ast_declaration *declaration = add_declaration(parser, kind, field);

	if (class == TOKEN_SELF || class == TOKEN_THIS)
		declaration->scope = class == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE;
	else
		note_name(parser, field->name, kind == DECLARE_TYPEDEF, true);
}

static bool parse_declarators(struct parser *parser, const struct specifiers *specifiers)
{
	do {
		struct ast_field *field = parse_declarator(parser, specifiers);

		if (!has_plain_name(parser, field))
			return false;
		declare(parser, specifiers->class, field);
		/* Headers that -C brings in define small functions, which D cannot call. */
		if (field->type->kind == AST_TYPE_FUNCTION && specifiers->class &&
		    accept(parser, '{'))
			return skip_through(parser, '{', '}');
	} while (accept(parser, ','));
	if (parser->token->kind == '=')
		return syntax_error(parser, parser->token->loc, "D_SYNTAX",
				    "syntax error: a variable starts as zero; assign it in BEGIN");
	return expect(parser, ';');
}

bool parse_declaration(struct parser *parser)
{
	const struct token *first = parser->token;
	struct specifiers specifiers;

	if (accept(parser, TOKEN_INLINE))
		return parse_inline(parser);
	if (accept(parser, TOKEN_TRANSLATOR))
		return parse_translator(parser);
	if (at_word(parser, "provider") && first[1].kind == TOKEN_NAME && first[2].kind == '{')
		return parse_provider(parser);
	if (first->kind != TOKEN_NAME && !first->role)
		return expected(parser, "a probe description or a declaration");
	if (!parse_specifiers(parser, &specifiers))
		return false;
	if (specifiers.class == TOKEN_AUTO || specifiers.class == TOKEN_REGISTER)
		return syntax_error(parser, first->loc, "D_DECL_BADCLASS", "D has no %s variables",
				    token_spelling(specifiers.class));
	if (!accept(parser, ';'))
		return parse_declarators(parser, &specifiers);
	if (specifiers.type->space == NAMESPACE_TYPEDEF)
		return syntax_error(parser, first->loc, "D_DECL_USELESS",
				    "this declaration declares nothing");
	return true;
}
