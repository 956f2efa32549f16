/* parser.c - the top of the grammar, and the tools that every rule uses. */
#include "dcore/syntax/parser.h"

#include <string.h>
#include <sys/param.h>

#include "dcore/syntax/bpftrace.h"
#include "dcore/syntax/lexer.h"

void *syntax_error(struct parser *parser, struct loc loc, const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	diag_verror(parser->syntax->diag, loc, tag, format, arguments);
	va_end(arguments);
	return NULL;
}

void *expected(struct parser *parser, const char *wanted)
{
	const struct token *token = parser->token;
	const char *start = loc_position(token->loc);

	if (token->kind == TOKEN_END)
		return syntax_error(parser, token->loc, "D_SYNTAX",
				    "syntax error: expected %s, but the program ends here", wanted);
	if (token->role == KEYWORD_RESERVED)
		return syntax_error(parser, token->loc, "D_SYNTAX",
				    "syntax error: %s is reserved, and D has no loops or jumps",
				    token->text);
	return syntax_error(parser, token->loc, "D_SYNTAX",
			    "syntax error: expected %s before '%.*s'", wanted,
			    (int)MIN(token->end - start, 40), start);
}

bool expect(struct parser *parser, int kind)
{
	if (accept(parser, kind))
		return true;

	autofree char *quoted = xasprintf("'%s'", token_spelling(kind));

	expected(parser, quoted);
	return false;
}

bool skip_through(struct parser *parser, int opener, int closer)
{
	for (size_t depth = 1; depth; take(parser)) {
		if (parser->token->kind == TOKEN_END)
			return expect(parser, closer);
		depth += parser->token->kind == opener;
		depth -= parser->token->kind == closer;
	}
	return true;
}

void *too_deep(struct parser *parser, struct loc loc)
{
	return syntax_error(parser, loc, "D_LIMIT", "nested too deeply: the limit is %d levels",
			    MAX_NESTING);
}

bool has_room_for_member(struct parser *parser, size_t count)
{
	return count < MAX_MEMBERS ||
	       syntax_error(parser, parser->token->loc, "D_LIMIT",
			    "too many members: the limit is %d", MAX_MEMBERS);
}

bool enter(struct parser *parser)
{
	if (parser->nesting == MAX_NESTING) {
		too_deep(parser, parser->token->loc);
		return false;
	}
	parser->nesting++;
	return true;
}

void *leave(struct parser *parser, void *result)
{
	parser->nesting--;
	return result;
}

void note_name(struct parser *parser, const char *name, bool is_type, bool is_declaration)
{
	bool added;
	bool *known = table_insert(&parser->syntax->names, name, strlen(name), &added);

	if (added || is_declaration)
		*known = is_type;
}

bool is_known_type(const struct parser *parser, const char *name)
{
	const bool *known = table_find(&parser->syntax->names, name, strlen(name));

	return known && *known;
}

bool names_type(struct parser *parser, const char *name)
{
	struct syntax *syntax = parser->syntax;
	const bool *known = table_find(&syntax->names, name, strlen(name));

	if (known)
		return *known;
	return syntax->is_foreign_type && syntax->is_foreign_type(syntax, name);
}

/* The last part that is written is the one that the source's flag names. */
static bool split_description(struct parser *parser, struct ast_description *description)
{
	struct probe_description *parts = &description->parts;
	int last = MIN(parser->source->part, PART_NAME);

	if (probe_description_split(parts, arena_strdup(parser->syntax->arena, description->text),
				    last))
		return true;
	return syntax_error(parser, parts->loc, "D_PDESC_INVAL",
			    "%s has too many parts: the most here is %d", description->text,
			    last + 1);
}

static bool read_probe_id(struct parser *parser, struct ast_description *description)
{
	char *end;
	unsigned long long id = strtoull(description->text, &end, 0);

	if (*end || !id || id > UINT32_MAX)
		return syntax_error(parser, description->parts.loc, "D_PDESC_INVAL",
				    "%s is not a probe id", description->text);
	description->id = id;
	description->parts = (struct probe_description){ "", "", "", "", description->parts.loc };
	return true;
}

static struct ast_description *parse_description(struct parser *parser)
{
	if (parser->token->kind != TOKEN_DESCRIPTION)
		return expected(parser, "a probe description");

	const struct token *token = take(parser);
	struct ast_description *description =
		arena_new(parser->syntax->arena, struct ast_description);
	bool is_number = is_digit(*token->text) && !token->text[strspn(token->text, "0123456789")];

	description->text = token->text;
	description->parts.loc = token->loc;
	if (is_number || parser->source->part == PART_ID)
		return read_probe_id(parser, description) ? description : NULL;
	return split_description(parser, description) ? description : NULL;
}

static struct ast_clause *parse_clause(struct parser *parser)
{
	struct ast_clause *clause = arena_new(parser->syntax->arena, struct ast_clause);
	struct ast_description **next = &clause->descriptions;

	clause->loc = parser->token->loc;
	do {
		*next = parse_description(parser);
		if (!*next)
			return NULL;
		next = &(*next)->next;
	} while (accept(parser, ','));
	if (accept(parser, '/')) {
		clause->predicate = parse_expression(parser);
		if (!clause->predicate || !expect(parser, '/'))
			return NULL;
	}
	if (parser->token->kind == TOKEN_END && parser->source->role == SOURCE_ONE_LINER)
		return clause;
	if (parser->token->kind != '{')
		return expected(parser, clause->predicate ? "'{'" : "a predicate or '{'");
	clause->body = parse_block(parser);
	return clause->body ? clause : NULL;
}

static int parse_unit(struct parser *parser, struct ast_unit *unit)
{
	struct ast_clause **next_clause = &unit->clauses;

	if (parser->token->kind == TOKEN_END && parser->source->role != SOURCE_LIBRARY &&
	    !parser->syntax->options->empty)
		return diag_error(parser->syntax->diag, NO_LOC, "D_EMPTY",
				  "%s: empty D program translation unit", parser->source->name);
	parser->next_declaration = &unit->declarations;
	parser->next_probe = &unit->probes;
	while (parser->token->kind != TOKEN_END) {
		if (parser->token->kind == TOKEN_DESCRIPTION) {
			const char *first = parser->token->text;

			*next_clause = parse_clause(parser);
			if (!*next_clause) {
				note_d_spelling(parser->syntax->diag, BPFTRACE_PROBE, first);
				return -1;
			}
			next_clause = &(*next_clause)->next;
		} else if (!accept(parser, ';') && !parse_declaration(parser)) {
			return -1;
		}
	}
	return 0;
}

int parse_source(struct syntax *syntax, const struct source *source, struct ast_unit *unit)
{
	token_list tokens = { 0 };
	int status = lex_source(syntax, source, &tokens);
	struct parser parser = { .syntax = syntax, .source = source, .token = tokens.items };

	if (status == 0)
		status = parse_unit(&parser, unit);
	vec_free(&tokens);
	return status;
}

struct ast_type *parse_type_text(struct syntax *syntax, const char *text)
{
	struct source source = {
		.name = "type", .text = text, .length = strlen(text), .role = SOURCE_LIBRARY
	};
	token_list tokens = { 0 };
	struct ast_declaration *definitions;
	struct parser parser = { .syntax = syntax,
				 .source = &source,
				 .next_declaration = &definitions };
	struct ast_type *type = NULL;

	if (lex_source(syntax, &source, &tokens) == 0) {
		parser.token = tokens.items;
		type = parse_type_name(&parser);
		if (type && parser.token->kind != TOKEN_END)
			type = expected(&parser, "the end of the type");
	}
	vec_free(&tokens);
	return type;
}
