/* expression.c - parse expressions and statements. */
#include <sys/param.h>

#include "dcore/syntax/parser.h"

static struct ast *parse_cast(struct parser *parser);

static struct ast *new_node(struct parser *parser, enum ast_kind kind, const struct token *token)
{
	struct ast *node = arena_new(parser->syntax->arena, struct ast);

	node->kind = kind;
	node->op = token->kind;
	node->loc = token->loc;
	node->start = loc_position(token->loc);
	return node;
}

/* A node for the next token, which follows its first operand. */
static struct ast *new_infix(struct parser *parser, enum ast_kind kind, struct ast *first)
{
	struct ast *node = new_node(parser, kind, take(parser));

	node->first = first;
	node->start = first->start;
	return node;
}

/* A chain such as 1 + 1 + ... grows deep with no recursion here, so each node is measured. */
static struct ast *finish(struct parser *parser, struct ast *node)
{
	const struct ast *children[] = { node->first, node->second, node->third };

	for (size_t i = 0; i < COUNT_OF(children); i++)
		if (children[i])
			node->depth = MAX(node->depth, children[i]->depth + 1);
	for (const struct ast *item = node->list; item; item = item->next)
		node->depth = MAX(node->depth, item->depth + 1);
	node->end = parser->token[-1].end;
	return node->depth > MAX_NESTING ? too_deep(parser, node->loc) : node;
}

static struct ast *parse_list(struct parser *parser, struct ast *node, int closer)
{
	struct ast **next = &node->list;

	do {
		*next = parse_assignment(parser);
		if (!*next)
			return NULL;
		next = &(*next)->next;
		node->list_count++;
	} while (accept(parser, ','));
	return expect(parser, closer) ? finish(parser, node) : NULL;
}

/* A member may be named like a keyword of D, since it was named in C. */
static bool parse_member_name(struct parser *parser, struct ast *node)
{
	if (parser->token->kind != TOKEN_NAME && !parser->token->role)
		return expected(parser, "a name");
	node->text = take(parser)->text;
	return true;
}

static struct ast *parse_name(struct parser *parser)
{
	const struct token *token = take(parser);
	struct ast *node = new_node(parser, AST_NAME, token);

	node->text = token->text;
	if (!accept(parser, '(')) {
		note_name(parser, node->text, false, false);
		return finish(parser, node);
	}
	node->kind = AST_CALL;
	return accept(parser, ')') ? finish(parser, node) : parse_list(parser, node, ')');
}

static struct ast *parse_local_name(struct parser *parser)
{
	struct ast *node = new_node(parser, AST_NAME, take(parser));

	node->scope = node->op == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE;
	if (!expect(parser, TOKEN_ARROW) || !parse_member_name(parser, node))
		return NULL;
	return finish(parser, node);
}

static struct ast *parse_text(struct parser *parser)
{
	struct ast *node = new_node(parser, AST_TEXT, parser->token);
	STRBUF(text);

	while (parser->token->kind == TOKEN_TEXT)
		strbuf_puts(&text, take(parser)->text);
	node->text = arena_strdup(parser->syntax->arena, strbuf_text(&text));
	return finish(parser, node);
}

static struct ast *parse_offsetof(struct parser *parser)
{
	struct ast *node = new_node(parser, AST_OFFSETOF, take(parser));

	if (!expect(parser, '('))
		return NULL;
	node->type = parse_type_name(parser);
	if (!node->type || !expect(parser, ',') || !parse_member_name(parser, node) ||
	    !expect(parser, ')'))
		return NULL;
	return finish(parser, node);
}

static struct ast *parse_parenthesized(struct parser *parser)
{
	const char *start = loc_position(parser->token->loc);
	struct ast *node = expect(parser, '(') ? parse_expression(parser) : NULL;

	if (!node || !expect(parser, ')'))
		return NULL;
	node->start = start;
	node->end = parser->token[-1].end;
	return node;
}

static struct ast *parse_xlate(struct parser *parser)
{
	struct ast *node = new_node(parser, AST_XLATE, take(parser));

	node->type = expect(parser, '<') ? parse_type_name(parser) : NULL;
	node->first = node->type && expect(parser, '>') ? parse_parenthesized(parser) : NULL;
	return node->first ? finish(parser, node) : NULL;
}

static struct ast *parse_primary(struct parser *parser)
{
	const struct token *token = parser->token;
	struct ast *node;

	switch (token->kind) {
	case TOKEN_NAME:
		return parse_name(parser);
	case TOKEN_RETURN: /* the name of an action, in Oracle's DTrace */
		return token[1].kind == '(' ? parse_name(parser)
					    : expected(parser, "an expression");
	case TOKEN_SELF:
	case TOKEN_THIS:
		return parse_local_name(parser);
	case TOKEN_AGGREGATION:
		node = new_node(parser, AST_AGGREGATION, take(parser));
		node->text = token->text;
		return finish(parser, node);
	case TOKEN_NUMBER:
		node = new_node(parser, AST_NUMBER, take(parser));
		node->number = token->number;
		node->number_type = token->number_type;
		return finish(parser, node);
	case TOKEN_TEXT:
		return parse_text(parser);
	case TOKEN_OFFSETOF:
		return parse_offsetof(parser);
	case TOKEN_XLATE:
		return parse_xlate(parser);
	case '(':
		return parse_parenthesized(parser);
	default:
		return expected(parser, "an expression");
	}
}

static struct ast *parse_postfix(struct parser *parser)
{
	struct ast *node = parse_primary(parser);

	while (node) {
		switch (parser->token->kind) {
		case '[':
			node = parse_list(parser, new_infix(parser, AST_INDEX, node), ']');
			break;
		case '.':
		case TOKEN_ARROW:
			node = new_infix(parser, AST_MEMBER, node);
			node->loc = parser->token->loc;
			node = parse_member_name(parser, node) ? finish(parser, node) : NULL;
			break;
		case TOKEN_INCREMENT:
		case TOKEN_DECREMENT:
			node = finish(parser, new_infix(parser, AST_POSTFIX, node));
			break;
		case '(':
			return syntax_error(parser, node->loc, "D_FUNC_IDENT",
					    "only a function's name can be called");
		default:
			return node;
		}
	}
	return NULL;
}

static bool parse_bracketed_type(struct parser *parser, struct ast *node)
{
	take(parser);
	node->type = parse_type_name(parser);
	return node->type && expect(parser, ')');
}

static struct ast *parse_operand_of(struct parser *parser, struct ast *node)
{
	node->first = enter(parser) ? leave(parser, parse_cast(parser)) : NULL;
	return node->first ? finish(parser, node) : NULL;
}

static struct ast *parse_cast(struct parser *parser)
{
	struct ast *node;

	switch (parser->token->kind) {
	case '+':
	case '-':
	case '!':
	case '~':
	case '*':
	case '&':
	case TOKEN_INCREMENT:
	case TOKEN_DECREMENT:
	case TOKEN_STRINGOF:
		return parse_operand_of(parser, new_node(parser, AST_PREFIX, take(parser)));
	case TOKEN_SIZEOF:
	case TOKEN_ALIGNOF:
		node = new_node(parser, AST_SIZEOF, take(parser));
		if (parser->token->kind != '(' || !type_follows(parser))
			return parse_operand_of(parser, node);
		return parse_bracketed_type(parser, node) ? finish(parser, node) : NULL;
	case '(':
		if (!type_follows(parser))
			return parse_postfix(parser);
		node = new_node(parser, AST_CAST, parser->token);
		return parse_bracketed_type(parser, node) ? parse_operand_of(parser, node) : NULL;
	default:
		return parse_postfix(parser);
	}
}

/* Higher binds tighter; 0 if the token is no binary operator. */
static int precedence(const struct token *token)
{
	static const int levels[][4] = {
		{ TOKEN_OR },
		{ TOKEN_XOR },
		{ TOKEN_AND },
		{ '|' },
		{ '^' },
		{ '&' },
		{ TOKEN_EQUAL, TOKEN_NOT_EQUAL },
		{ '<', '>', TOKEN_LESS_EQUAL, TOKEN_GREATER_EQUAL },
		{ TOKEN_SHIFT_LEFT, TOKEN_SHIFT_RIGHT },
		{ '+', '-' },
		{ '*', '/', '%' },
	};

	/* This slash closes a predicate. */
	if (token->kind == '/' && (token[1].kind == '{' || token[1].kind == TOKEN_END))
		return 0;
	for (size_t level = 0; level < COUNT_OF(levels); level++)
		for (size_t i = 0; i < COUNT_OF(*levels); i++)
			if (levels[level][i] == token->kind)
				return (int)level + 1;
	return 0;
}

static struct ast *parse_binary(struct parser *parser, int above)
{
	struct ast *node = parse_cast(parser);

	for (int level; node && (level = precedence(parser->token)) > above;) {
		node = new_infix(parser, AST_BINARY, node);
		node->second = enter(parser) ? leave(parser, parse_binary(parser, level)) : NULL;
		node = node->second ? finish(parser, node) : NULL;
	}
	return node;
}

static bool is_assignment(int kind)
{
	return kind == '=' || kind == TOKEN_SHIFT_LEFT_ASSIGN || kind == TOKEN_SHIFT_RIGHT_ASSIGN ||
	       (kind >= TOKEN_ADD_ASSIGN && kind <= TOKEN_BIT_XOR_ASSIGN);
}

/* As in C++, the last arm of ?: may be an assignment. */
static struct ast *parse_choice_or_assignment(struct parser *parser)
{
	struct ast *node = parse_binary(parser, 0);

	if (node && parser->token->kind == '?') {
		node = new_infix(parser, AST_CHOICE, node);
		node->second = parse_expression(parser);
		node->third = node->second && expect(parser, ':') ? parse_assignment(parser) : NULL;
		return node->third ? finish(parser, node) : NULL;
	}
	if (node && is_assignment(parser->token->kind)) {
		node = new_infix(parser, AST_ASSIGN, node);
		node->second = parse_assignment(parser);
		return node->second ? finish(parser, node) : NULL;
	}
	return node;
}

struct ast *parse_assignment(struct parser *parser)
{
	return enter(parser) ? leave(parser, parse_choice_or_assignment(parser)) : NULL;
}

struct ast *parse_expression(struct parser *parser)
{
	struct ast *node = parse_assignment(parser);

	while (node && parser->token->kind == ',') {
		node = new_infix(parser, AST_BINARY, node);
		node->second = parse_assignment(parser);
		node = node->second ? finish(parser, node) : NULL;
	}
	return node;
}

static struct ast *parse_statement(struct parser *parser);

static struct ast *parse_if(struct parser *parser)
{
	struct ast *node = new_node(parser, AST_IF, take(parser));

	node->first = parse_parenthesized(parser);
	node->second = node->first ? parse_statement(parser) : NULL;
	if (!node->second)
		return NULL;
	if (!accept(parser, TOKEN_ELSE))
		return finish(parser, node);
	node->third = parse_statement(parser);
	return node->third ? finish(parser, node) : NULL;
}

/* The last statement of a block needs no semicolon. */
static struct ast *parse_simple_statement(struct parser *parser)
{
	const struct token *token = parser->token;

	if (token->kind == ';')
		return finish(parser, new_node(parser, AST_BLOCK, take(parser)));
	if (token->role == KEYWORD_TYPE || token->kind == TOKEN_TYPEDEF ||
	    (token->role == KEYWORD_CLASS && token[1].role == KEYWORD_TYPE))
		return syntax_error(parser, token->loc, "D_SYNTAX",
				    "syntax error: a declaration must stand outside any clause");

	struct ast *node = parse_expression(parser);

	return node && (parser->token->kind == '}' || expect(parser, ';')) ? node : NULL;
}

static struct ast *parse_statement(struct parser *parser)
{
	if (!enter(parser))
		return NULL;
	if (parser->token->kind == TOKEN_IF)
		return leave(parser, parse_if(parser));
	if (parser->token->kind == '{')
		return leave(parser, parse_block(parser));
	return leave(parser, parse_simple_statement(parser));
}

struct ast *parse_block(struct parser *parser)
{
	struct ast *block = new_node(parser, AST_BLOCK, take(parser));
	struct ast **next = &block->list;

	while (!accept(parser, '}')) {
		if (accept(parser, ';'))
			continue;
		if (parser->token->kind == TOKEN_END)
			return expected(parser, "'}'");
		*next = parse_statement(parser);
		if (!*next)
			return NULL;
		next = &(*next)->next;
		block->list_count++;
	}
	return finish(parser, block);
}
