/* directive.c - #pragma, and the other lines with a # that the preprocessor leaves. */
#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "dcore/base/text.h"
#include "dcore/syntax/lexer.h"

enum {
	MAX_WORDS = 8 /* no directive reads further */
};

struct directive {
	struct lexer *lexer;
	struct diag *diag;
	struct loc loc;
	const char *words[MAX_WORDS];
	size_t count;
	const char *const *operands; /* the words after the directive's name */
	size_t operand_count;
};

static size_t word_length(const char *text)
{
	size_t length = 0;

	if (*text == '"') {
		length = 1 + strcspn(text + 1, "\"\n");
		return length + (text[length] == '"');
	}
	while (text[length] && !strchr(" \t\f\v\n;", text[length]) &&
	       strncmp(text + length, "/*", 2) != 0)
		length++;
	return length;
}

/* Whether the word that has just been read is part of an order to us, as opposed to free text. */
static bool is_in_order(const struct directive *directive)
{
	const char *const *words = directive->words;

	if (directive->count == 1)
		return true;
	if (strcmp(words[0], "pragma") != 0 || *words[1] != 'D')
		return false;
	return directive->count < 4 ||
	       (strcmp(words[2], "error") != 0 && strcmp(words[2], "ident") != 0);
}

/* A pasted no-break space would otherwise make "#pragma D option" some other tool's pragma. */
static int step_over_word(struct directive *directive, size_t length)
{
	struct lexer *lexer = directive->lexer;
	bool must_be_ascii = *lexer->at != '"' && is_in_order(directive);

	for (; length--; lexer->at++)
		if (must_be_ascii && !isascii((unsigned char)*lexer->at))
			return lex_stray_character(lexer);
	return 0;
}

static int read_words(struct directive *directive)
{
	struct lexer *lexer = directive->lexer;

	while (lexer_skip_blanks(lexer) == 0) {
		if (!*lexer->at || *lexer->at == '\n')
			return 0;

		size_t length = word_length(lexer->at);

		if (length && directive->count < MAX_WORDS)
			directive->words[directive->count++] =
				arena_strndup(lexer->syntax->arena, lexer->at, length);
		if (!length)
			lexer->at++;
		else if (step_over_word(directive, length) < 0)
			break;
	}
	return -1;
}

static int malformed(const struct directive *directive, const char *form)
{
	return diag_error(directive->diag, directive->loc, "D_PRAGMA_MALFORM", "expected %s", form);
}

static bool is_among(const char *word, size_t length, const char *const *choices)
{
	for (; *choices; choices++)
		if (strlen(*choices) == length && !strncasecmp(word, *choices, length))
			return true;
	return false;
}

/* Up to three parts: name stability, data stability and dependency class. */
static bool are_attributes(const char *text)
{
	static const char *const levels[] = { "Internal", "Private",  "Obsolete",
					      "External", "Unstable", "Evolving",
					      "Stable",	  "Standard", NULL };
	static const char *const classes[] = { "Unknown", "CPU",    "Platform", "Group",
					       "ISA",	  "Common", NULL };

	for (int part = 0; part < 3; part++) {
		size_t length = strcspn(text, "/");

		if (!is_among(text, length, part < 2 ? levels : classes))
			return false;
		if (!text[length])
			return true;
		text += length + 1;
	}
	return false;
}

static int obey_attributes(const struct directive *directive)
{
	if (directive->operand_count < 2)
		return malformed(directive, "#pragma D attributes STABILITY/STABILITY/CLASS NAME");
	if (!are_attributes(directive->operands[0]))
		return diag_error(directive->diag, directive->loc, "D_PRAGMA_INVAL",
				  "%s is not a set of attributes, such as Stable/Stable/Common",
				  directive->operands[0]);
	return 0;
}

static int obey_binding(const struct directive *directive)
{
	if (directive->operand_count != 2 || *directive->operands[0] != '"')
		return malformed(directive, "#pragma D binding \"VERSION\" NAME");
	return 0;
}

/* A library's declarations are resolved when first used, so their order does not matter. */
static int obey_depends_on(const struct directive *directive)
{
	static const char *const classes[] = { "library", "module", "provider", NULL };

	if (directive->operand_count != 2)
		return malformed(directive, "#pragma D depends_on library|module|provider NAME");

	const char *class = directive->operands[0];

	if (!is_among(class, strlen(class), classes))
		return diag_error(directive->diag, directive->loc, "D_PRAGMA_INVAL",
				  "one can depend on a library, a module or a provider, not a %s",
				  class);
	if (!strcmp(class, "library") && directive->lexer->source->role != SOURCE_LIBRARY)
		return diag_error(directive->diag, directive->loc, "D_PRAGMA_DEPEND",
				  "only a library may depend on a library");
	return 0;
}

static int obey_error(const struct directive *directive)
{
	const char *line = loc_position(directive->loc);
	const char *message = strstr(line, "error") + strlen("error");

	return diag_error(directive->diag, directive->loc, "D_PRAGERR", "#error:%.*s",
			  (int)strcspn(message, "\n"), message);
}

static int obey_ident(const struct directive *directive UNUSED)
{
	return 0;
}

static int obey_line(const struct directive *directive)
{
	struct lexer *lexer = directive->lexer;

	if (!directive->operand_count || !is_digit(*directive->operands[0]))
		return malformed(directive, "#line NUMBER \"FILE\"");

	unsigned long line = strtoul(directive->operands[0], NULL, 10);
	const char *file = directive->operand_count > 1 ? directive->operands[1] : "";

	if (line > INT_MAX - MAX_SOURCE_BYTES)
		return malformed(directive, "a smaller line number");
	lexer->line = (int)line - 1;
	if (!strcmp(file, "\"<stdin>\""))
		lexer->file = arena_strdup(lexer->syntax->arena, lexer->source->name);
	else if (*file == '"')
		lexer->file =
			arena_strndup(lexer->syntax->arena, file + 1, strcspn(file + 1, "\""));
	return 0;
}

static int obey_option(const struct directive *directive)
{
	struct syntax *syntax = directive->lexer->syntax;

	if (directive->operand_count != 1)
		return malformed(directive, "#pragma D option NAME or NAME=VALUE, with no spaces");

	const char *setting = directive->operands[0];
	size_t length = strcspn(setting, "=");
	const char *name = arena_strndup(syntax->arena, setting, length);
	const char *value = NULL;

	if (setting[length]) {
		value = setting + length + 1;
		value = expand_macros(syntax, value, strlen(value), directive->loc);
		if (!value)
			return -1;
	}
	return options_set(syntax->options, name, value, directive->loc, directive->diag);
}

static const struct handler {
	const char *name;
	int (*obey)(const struct directive *directive);
	bool needs_pragma;
} handlers[] = {
	{ "attributes", obey_attributes, true }, { "binding", obey_binding, true },
	{ "depends_on", obey_depends_on, true }, { "error", obey_error, false },
	{ "ident", obey_ident, false },		 { "line", obey_line, false },
	{ "option", obey_option, true },
};

static bool skip_word(struct directive *directive, const char *word)
{
	if (!directive->operand_count || strcmp(*directive->operands, word) != 0)
		return false;
	directive->operands++;
	directive->operand_count--;
	return true;
}

/* Ignoring it, as other pragmas are, would put members at the wrong offsets. */
static bool is_pack(const char *word)
{
	return name_length(word) == strlen("pack") && text_starts_with(word, "pack");
}

static int obey(struct directive *directive)
{
	bool is_pragma = skip_word(directive, "pragma");
	bool is_ours = is_pragma && skip_word(directive, "D");

	for (const struct handler *row = handlers; row < handlers + COUNT_OF(handlers); row++)
		if ((is_pragma || !row->needs_pragma) && skip_word(directive, row->name))
			return row->obey(directive);
	if (is_pragma && directive->operand_count && is_pack(*directive->operands))
		return diag_error(directive->diag, directive->loc, "D_UNSUPPORTED",
				  "#pragma pack is not supported; write __attribute__((packed)) "
				  "after the struct");
	if (!directive->operand_count || (is_pragma && !is_ours))
		return 0;
	if (is_ours)
		return diag_error(directive->diag, directive->loc, "D_PRAGMA_INVAL",
				  "there is no #pragma D %s", *directive->operands);
	if (is_digit(**directive->operands))
		return obey_line(directive);
	return diag_error(directive->diag, directive->loc, "D_PRAGCTL_INVAL",
			  "#%s is not a D directive; -C runs the C preprocessor first",
			  *directive->operands);
}

int lex_directive(struct lexer *lexer)
{
	struct directive directive = { .lexer = lexer,
				       .diag = lexer->syntax->diag,
				       .loc = lexer_loc(lexer) };

	if (*++lexer->at == '!') {
		lexer->at += strcspn(lexer->at, "\n");
		return 0;
	}
	if (read_words(&directive) < 0)
		return -1;
	directive.operands = directive.words;
	directive.operand_count = directive.count;
	return obey(&directive);
}
