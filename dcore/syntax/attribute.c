/*
 * attribute.c - parse GNU C's __attribute__, which the headers that -C brings in are full of.
 *
 * One that changes a layout is obeyed or refused, since ignoring it would read the wrong bytes.
 * The rest are skipped.
 */
#include <string.h>

#include "dcore/syntax/parser.h"

enum {
	LARGEST_ALIGNMENT = 16 /* what a bare `aligned` asks for */
};

/* Each may be written with two underscores on both sides. */
static bool is_named(const struct token *token, const char *name)
{
	autofree char *decorated = xasprintf("__%s__", name);

	return !strcmp(token->text, name) || !strcmp(token->text, decorated);
}

static bool parse_alignment(struct parser *parser, const struct token *name,
			    struct ast_attributes *attributes)
{
	if (accept(parser, '(')) {
		attributes->alignment = parse_assignment(parser);
		return attributes->alignment && expect(parser, ')');
	}
	attributes->alignment = arena_new(parser->syntax->arena, struct ast);
	*attributes->alignment = (struct ast){ .kind = AST_NUMBER,
					       .loc = name->loc,
					       .number = LARGEST_ALIGNMENT,
					       .number_type = type_integer(4, true) };
	return true;
}

static bool parse_attribute(struct parser *parser, struct ast_attributes *attributes)
{
	if (parser->token->kind != TOKEN_NAME && !parser->token->role)
		return expected(parser, "an attribute");

	const struct token *name = take(parser);

	if (is_named(name, "mode") || is_named(name, "vector_size") ||
	    is_named(name, "scalar_storage_order"))
		return syntax_error(parser, name->loc, "D_UNSUPPORTED",
				    "the attribute %s is not supported", name->text);
	if (is_named(name, "aligned"))
		return parse_alignment(parser, name, attributes);
	attributes->is_packed |= is_named(name, "packed");
	return !accept(parser, '(') || skip_through(parser, '(', ')');
}

bool parse_attributes(struct parser *parser, struct ast_attributes *attributes)
{
	while (accept(parser, TOKEN_ATTRIBUTE)) {
		for (int bracket = 0; bracket < 2; bracket++)
			if (!expect(parser, '('))
				return false;
		while (!accept(parser, ')'))
			if (!accept(parser, ',') && !parse_attribute(parser, attributes))
				return false;
		if (!expect(parser, ')'))
			return false;
	}
	return true;
}
