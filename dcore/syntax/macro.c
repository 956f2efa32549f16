/* macro.c - $1, $$1, $target and the other macro variables. */
#include <inttypes.h>
#include <string.h>

#include "dcore/base/nearest.h"
#include "dcore/syntax/lexer.h"

struct macro {
	const char *value;
	size_t length; /* of the reference */
	bool is_text;  /* $$, or the name of the script */
};

static const char *named_value(struct syntax *syntax, const char *name, struct loc loc)
{
	const struct {
		const char *name;
		int64_t value;
	} variables[] = {
		{ "egid", syntax->ids.egid },
		{ "euid", syntax->ids.euid },
		{ "gid", syntax->ids.gid },
		{ "pgid", syntax->ids.pgid },
		{ "pid", syntax->ids.pid },
		{ "ppid", syntax->ids.ppid },
		{ "projid", 0 },
		{ "sid", syntax->ids.sid },
		{ "target", syntax->target },
		{ "taskid", 0 },
		{ "uid", syntax->ids.uid },
	};
	struct nearest nearest = { .word = name };

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		if (!strcmp(name, variables[i].name))
			return arena_printf(syntax->arena, "%" PRId64, variables[i].value);
		nearest_offer(&nearest, variables[i].name);
	}
	diag_error(syntax->diag, loc, "D_MACRO_UNDEF", "there is no macro variable $%s", name);
	if (nearest.best)
		diag_note(syntax->diag, NO_LOC, "did you mean $%s?", nearest.best);
	else
		diag_note(syntax->diag, NO_LOC, "a clause's own variable is written this->%s",
			  name);
	return NULL;
}

static const char *argument_value(struct syntax *syntax, const char *digits, bool is_text,
				  struct loc loc)
{
	size_t index = strtoull(digits, NULL, 10);

	if (index < syntax->argument_count) {
		syntax->used_last_argument |= index + 1 == syntax->argument_count;
		return syntax->arguments[index];
	}
	if (syntax->options->defaultargs)
		return is_text ? "" : "0";
	diag_error(syntax->diag, loc, "D_MACRO_UNDEF",
		   "macro argument $%s is not defined; give it after the options", digits);
	return NULL;
}

static int read_macro(struct syntax *syntax, const char *text, struct loc loc, struct macro *macro)
{
	bool is_text = text[1] == '$';
	const char *start = text + 1 + is_text;
	size_t length = is_digit(*start) ? strspn(start, "0123456789") : name_length(start);
	autofree char *name = xstrndup(start, length);

	*macro = (struct macro){ .length = start + length - text, .is_text = is_text };
	if (!length)
		diag_error(syntax->diag, loc, "D_SYNTAX", "expected a number or a name after $");
	else if (is_digit(*start))
		macro->value = argument_value(syntax, name, is_text, loc);
	else
		macro->value = named_value(syntax, name, loc);
	macro->is_text |= !strcmp(name, "0");
	return macro->value ? 0 : -1;
}

const char *expand_macros(struct syntax *syntax, const char *text, size_t length, struct loc loc)
{
	STRBUF(expanded);
	struct macro macro;

	for (size_t i = 0; i < length;) {
		if (text[i] != '$') {
			strbuf_putc(&expanded, text[i++]);
			continue;
		}
		if (read_macro(syntax, text + i, loc, &macro) < 0)
			return NULL;
		strbuf_puts(&expanded, macro.value);
		i += macro.length;
	}
	return arena_strdup(syntax->arena, strbuf_text(&expanded));
}

static int read_signed_integer(const struct syntax *syntax, const char *text, struct token *token)
{
	const char *digits = text + !is_digit(*text);

	if (read_integer(syntax, digits, strlen(digits), token) < 0) {
		diag_note(syntax->diag, NO_LOC, "write $$ for $ to use an argument as a string");
		return -1;
	}
	if (*text == '-')
		token->number = -token->number;
	return 0;
}

/* What cannot be a name, such as a path, can only be meant as a string. */
static enum token_kind word_kind(const char *word)
{
	const char *end = word + (*word == '@');

	while (*(end += name_length(end)) == '`')
		end++;
	if (*end || !*word)
		return TOKEN_TEXT;
	return *word == '@' ? TOKEN_AGGREGATION : TOKEN_NAME;
}

static bool is_quoted(const char *word)
{
	return word[0] == '"' && word[1] && word[strlen(word) - 1] == '"';
}

/* An argument is one token, whatever it holds: it cannot inject D. */
int lex_macro(struct lexer *lexer, struct token *token)
{
	struct macro macro;

	if (read_macro(lexer->syntax, lexer->at, token->loc, &macro) < 0)
		return -1;
	lexer->at += macro.length;

	const char *value = macro.value;

	if (!macro.is_text && is_digit(value[*value == '-' || *value == '+']))
		return read_signed_integer(lexer->syntax, value, token);
	if (!macro.is_text && is_quoted(value)) {
		token->kind = TOKEN_TEXT;
		token->text = arena_strndup(lexer->syntax->arena, value + 1, strlen(value) - 2);
		return 0;
	}
	token->kind = macro.is_text ? TOKEN_TEXT : word_kind(value);
	token->text =
		arena_strdup(lexer->syntax->arena, value + (token->kind == TOKEN_AGGREGATION));
	return 0;
}
