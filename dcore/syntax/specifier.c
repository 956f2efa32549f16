/* specifier.c - parse the words that open a declaration, such as `self unsigned long`. */
#include "dcore/syntax/parser.h"

/* They may come in any order, so they are gathered first and judged after. */
struct words {
	int class;
	int base; /* void, char, int, float or double */
	struct ast_type *named;
	unsigned shorts, longs, signeds, unsigneds;
	bool is_qualified, is_userland;
	struct ast_attributes attributes;
};

struct ast_type *new_type(struct parser *parser, enum ast_type_kind kind)
{
	struct ast_type *type = arena_new(parser->syntax->arena, struct ast_type);

	type->kind = kind;
	type->loc = parser->token->loc;
	return type;
}

static struct ast_field *parse_enumerator(struct parser *parser)
{
	struct ast_field *field = arena_new(parser->syntax->arena, struct ast_field);

	if (parser->token->kind != TOKEN_NAME)
		return expected(parser, "an enumerator");
	field->loc = parser->token->loc;
	field->name = take(parser)->text;
	note_name(parser, field->name, false, true);
	if (!accept(parser, '='))
		return field;
	field->value = parse_assignment(parser);
	return field->value ? field : NULL;
}

static bool parse_enumerators(struct parser *parser, struct ast_field **next)
{
	do {
		*next = parse_enumerator(parser);
		if (!*next)
			return false;
		next = &(*next)->next;
	} while (accept(parser, ',') && parser->token->kind != '}');
	return expect(parser, '}');
}

static struct ast_field *parse_member(struct parser *parser, const struct specifiers *specifiers)
{
	struct ast_field *field = parse_declarator(parser, specifiers);

	if (!field || !accept(parser, ':'))
		return field;
	field->value = parse_assignment(parser);
	return field->value && parse_attributes(parser, &field->attributes) ? field : NULL;
}

static bool parse_members(struct parser *parser, struct ast_field **next)
{
	struct specifiers specifiers;
	size_t count = 0;

	do {
		if (parser->token->role == KEYWORD_CLASS)
			return expected(parser, "a member");
		if (!parse_specifiers(parser, &specifiers))
			return false;
		do {
			if (!has_room_for_member(parser, count++))
				return false;
			*next = parse_member(parser, &specifiers);
			if (!*next)
				return false;
			next = &(*next)->next;
		} while (accept(parser, ','));
		if (!expect(parser, ';'))
			return false;
	} while (!accept(parser, '}'));
	return true;
}

static struct ast_type *parse_tagged(struct parser *parser)
{
	struct ast_type *type = new_type(parser, AST_TYPE_NAMED);
	int keyword = take(parser)->kind;

	type->space = keyword == TOKEN_STRUCT  ? NAMESPACE_STRUCT
		      : keyword == TOKEN_UNION ? NAMESPACE_UNION
					       : NAMESPACE_ENUM;
	if (!parse_attributes(parser, &type->attributes))
		return NULL;
	if (parser->token->kind == TOKEN_NAME)
		type->name = take(parser)->text;
	if (!accept(parser, '{'))
		return type->name ? type : expected(parser, "a tag or '{'");

	bool is_whole = (keyword == TOKEN_ENUM ? parse_enumerators
					       : parse_members)(parser, &type->fields) &&
			parse_attributes(parser, &type->attributes);

	/* What stands before a syntax error may have an error of its own, which comes first. */
	if (type->fields)
		add_declaration(
			parser, DECLARE_TAG,
			&(struct ast_field){ .name = type->name, .loc = type->loc, .type = type });
	return is_whole ? type : NULL;
}

static bool has_type(const struct words *words)
{
	return words->base || words->named || words->shorts || words->longs || words->signeds ||
	       words->unsigneds;
}

/* In `self x;` the type is an implied int. */
static bool at_typedef_name(struct parser *parser, const struct words *words)
{
	const struct token *token = parser->token;

	if (token->kind != TOKEN_NAME || has_type(words))
		return false;
	return !words->class || token[1].kind == TOKEN_NAME || token[1].kind == '*' ||
	       token[1].role == KEYWORD_QUALIFIER || (token[1].kind == '(' && token[2].kind == '*');
}

static bool parse_base(struct parser *parser, struct words *words)
{
	const struct token *token = parser->token;

	if (words->base || words->named)
		return syntax_error(parser, token->loc, "D_DECL_COMBO",
				    "two types in one declaration; is a ';' missing?");
	switch (token->kind) {
	case TOKEN_STRUCT:
	case TOKEN_UNION:
	case TOKEN_ENUM:
		words->named = enter(parser) ? leave(parser, parse_tagged(parser)) : NULL;
		return words->named;
	case TOKEN_NAME:
	case TOKEN_STRING:
		words->named = new_type(parser, token->kind == TOKEN_NAME ? AST_TYPE_NAMED
									  : AST_TYPE_STRING);
		words->named->name = take(parser)->text;
		return true;
	default:
		words->base = take(parser)->kind;
		return true;
	}
}

static bool parse_word(struct parser *parser, struct words *words)
{
	const struct token *token = parser->token;

	if (token->kind == TOKEN_ATTRIBUTE)
		return parse_attributes(parser, &words->attributes);
	if (token->role == KEYWORD_CLASS && words->class)
		return syntax_error(parser, token->loc, "D_DECL_CLASS",
				    "a declaration cannot be both %s and %s",
				    token_spelling(words->class), token->text);
	words->is_userland |= token->kind == TOKEN_USERLAND;
	if (token->role == KEYWORD_CLASS)
		words->class = token->kind;
	else if (token->role == KEYWORD_QUALIFIER || token->kind == TOKEN_INLINE)
		words->is_qualified = true;
	else if (token->kind == TOKEN_SHORT)
		words->shorts++;
	else if (token->kind == TOKEN_LONG)
		words->longs++;
	else if (token->kind == TOKEN_SIGNED || token->kind == TOKEN_GNU_SIGNED)
		words->signeds++;
	else if (token->kind == TOKEN_UNSIGNED)
		words->unsigneds++;
	else
		return parse_base(parser, words);
	take(parser);
	return true;
}

static bool judge(struct parser *parser, const struct words *words, struct loc loc)
{
	bool has_size = words->shorts || words->longs;
	bool has_sign = words->signeds || words->unsigneds;
	bool is_int = !words->named && (!words->base || words->base == TOKEN_INT);
	bool is_long_double = words->base == TOKEN_DOUBLE && words->longs == 1 && !words->shorts;

	if (words->base == TOKEN_VOID && (has_size || has_sign))
		return syntax_error(parser, loc, "D_DECL_VOIDATTR", "void has no size and no sign");
	if (words->base == TOKEN_CHAR && has_size)
		return syntax_error(parser, loc, "D_DECL_CHARATTR", "char cannot be short or long");
	if (has_sign && !is_int && words->base != TOKEN_CHAR)
		return syntax_error(parser, loc, "D_DECL_SIGNINT",
				    "only an integer can be signed or unsigned");
	if (has_size && !is_int && !is_long_double)
		return syntax_error(parser, loc, "D_DECL_LONGINT",
				    "only an integer can be short or long");
	if (words->shorts * 2 + words->longs > 2 || words->signeds + words->unsigneds > 1)
		return syntax_error(parser, loc, "D_UNKNOWN", "these words do not make a type");
	return true;
}

static const struct type *basic_type(const struct words *words, unsigned word_size)
{
	static const struct type floats[] = {
		{ .kind = TYPE_FLOAT, .name = "float", .size = 4, .alignment = 4 },
		{ .kind = TYPE_FLOAT, .name = "double", .size = 8, .alignment = 8 },
		{ .kind = TYPE_FLOAT, .name = "long double", .size = 16, .alignment = 16 },
	};
	static const struct type long_longs[] = {
		{ .kind = TYPE_INTEGER,
		  .name = "long long",
		  .size = 8,
		  .alignment = 8,
		  .is_signed = true },
		{ .kind = TYPE_INTEGER, .name = "unsigned long long", .size = 8, .alignment = 8 },
	};

	if (words->longs == 2)
		return &long_longs[words->unsigneds];
	switch (words->base) {
	case TOKEN_VOID:
		return &type_void;
	case TOKEN_FLOAT:
		return &floats[0];
	case TOKEN_DOUBLE:
		return &floats[1 + (words->longs && word_size == 8)];
	case TOKEN_CHAR:
		return type_integer(1, !words->unsigneds);
	default:
		return words->longs ? type_long(word_size, !words->unsigneds)
				    : type_integer(words->shorts ? 2 : 4, !words->unsigneds);
	}
}

static bool at_word(struct parser *parser, const struct words *words)
{
	enum keyword_role role = parser->token->role;

	return role == KEYWORD_TYPE || role == KEYWORD_QUALIFIER || role == KEYWORD_CLASS ||
	       (parser->token->kind == TOKEN_INLINE && words->class) ||
	       at_typedef_name(parser, words);
}

bool parse_specifiers(struct parser *parser, struct specifiers *specifiers)
{
	struct words words = { 0 };
	struct loc loc = parser->token->loc;

	while (at_word(parser, &words))
		if (!parse_word(parser, &words))
			return false;
	if (!has_type(&words) && !words.class && !words.is_qualified) {
		expected(parser, "a type");
		return false;
	}
	if (!judge(parser, &words, loc))
		return false;
	*specifiers = (struct specifiers){ words.class, words.named, words.attributes };
	if (!words.named) {
		specifiers->type = new_type(parser, AST_TYPE_BASIC);
		specifiers->type->basic = basic_type(&words, parser->syntax->word_size);
		specifiers->type->loc = loc;
	}
	specifiers->type->is_userland = words.is_userland;
	return true;
}
