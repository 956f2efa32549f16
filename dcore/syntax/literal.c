/* literal.c - integer, character and string constants. */
#include <ctype.h>
#include <string.h>

#include "dcore/syntax/lexer.h"

static unsigned digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return isxdigit((unsigned char)c) ? (unsigned)(c | 0x20) - 'a' + 10 : 16;
}

/* The first type that holds the value. As in C, only a suffix makes a decimal one unsigned int. */
static const struct type *constant_type(uint64_t value, bool is_decimal, bool is_unsigned,
					bool is_wide)
{
	if (!is_wide && !is_unsigned && value <= INT32_MAX)
		return type_integer(4, true);
	if (!is_wide && (is_unsigned || !is_decimal) && value <= UINT32_MAX)
		return type_integer(4, false);
	return type_integer(8, !is_unsigned && value <= INT64_MAX);
}

int read_integer(const struct syntax *syntax, const char *text, size_t length, struct token *token)
{
	struct diag *diag = syntax->diag;
	bool is_hex = text[0] == '0' && (text[1] | 0x20) == 'x' && digit_value(text[2]) < 16;
	unsigned base = is_hex ? 16 : text[0] == '0' ? 8 : 10;
	const char *at = text + (is_hex ? 2 : 0);
	size_t unsigneds = 0, longs = 0;
	uint64_t value = 0;

	for (; is_digit(*at) || digit_value(*at) < base; at++) {
		if (digit_value(*at) >= base)
			return diag_error(diag, token->loc, "D_INT_DIGIT",
					  "%c is not an octal digit, and a leading 0 means octal",
					  *at);
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit_value(*at), &value))
			return diag_error(diag, token->loc, "D_INT_OFLOW",
					  "this constant does not fit in 64 bits");
	}
	for (; (*at | 0x20) == 'u' || (*at | 0x20) == 'l'; at++)
		++*((*at | 0x20) == 'u' ? &unsigneds : &longs);
	if (at != text + length || unsigneds > 1 || longs > 2)
		return diag_error(diag, token->loc, "D_SYNTAX", "%.*s is not an integer constant",
				  (int)length, text);
	token->kind = TOKEN_NUMBER;
	token->number = value;
	token->number_type =
		constant_type(value, base == 10, unsigneds, longs * syntax->word_size >= 8);
	return 0;
}

int lex_number(struct lexer *lexer, struct token *token)
{
	const char *start = lexer->at;

	lexer->at += name_length(start);
	if (*lexer->at == '.')
		return diag_error(lexer->syntax->diag, token->loc, "D_SYNTAX",
				  "D has no floating-point constants");
	return read_integer(lexer->syntax, start, lexer->at - start, token);
}

static char read_digits(struct lexer *lexer, unsigned base, size_t most)
{
	unsigned value = 0;

	for (; most && digit_value(*lexer->at) < base; most--)
		value = value * base + digit_value(*lexer->at++);
	return (char)value;
}

/* After the backslash. One that starts no escape stands for itself. */
static void read_escape(struct lexer *lexer, struct strbuf *out)
{
	static const char letters[] = "abfnrtv\\\"'?", meanings[] = "\a\b\f\n\r\t\v\\\"'?";
	char next = *lexer->at;
	const char *letter = next ? strchr(letters, next) : NULL;

	if (letter) {
		strbuf_putc(out, meanings[letter - letters]);
		lexer->at++;
	} else if (next == '\n') {
		lexer_advance(lexer);
	} else if (digit_value(next) < 8) {
		strbuf_putc(out, read_digits(lexer, 8, 3));
	} else if (next == 'x' && digit_value(lexer->at[1]) < 16) {
		lexer->at++;
		strbuf_putc(out, read_digits(lexer, 16, SIZE_MAX));
	} else {
		strbuf_putc(out, '\\');
	}
}

/* Fails where the line ends first. */
static bool read_quoted(struct lexer *lexer, struct strbuf *out)
{
	char quote = *lexer->at++;

	while (*lexer->at && *lexer->at != '\n') {
		char next = *lexer->at++;

		if (next == quote)
			return true;
		if (next == '\\')
			read_escape(lexer, out);
		else
			strbuf_putc(out, next);
	}
	return false;
}

int lex_character(struct lexer *lexer, struct token *token)
{
	struct diag *diag = lexer->syntax->diag;
	STRBUF(bytes);

	if (!read_quoted(lexer, &bytes))
		return diag_error(diag, token->loc, "D_CHR_NL",
				  "this character constant has no closing quote");
	if (!bytes.length)
		return diag_error(diag, token->loc, "D_CHR_NULL", "empty character constant");
	if (bytes.length > sizeof(token->number))
		return diag_error(diag, token->loc, "D_CHR_OFLOW",
				  "a character constant holds at most 8 characters");
	token->kind = TOKEN_NUMBER;
	token->number = 0;
	for (size_t i = 0; i < bytes.length; i++)
		token->number = token->number << 8 | (unsigned char)bytes.bytes[i];
	token->number_type = constant_type(token->number, false, false, false);
	return 0;
}

int lex_text(struct lexer *lexer, struct token *token)
{
	STRBUF(bytes);

	if (!read_quoted(lexer, &bytes))
		return diag_error(lexer->syntax->diag, token->loc, "D_STR_NL",
				  "this string has no closing quote%s",
				  strstr(strbuf_text(&bytes), "\xe2\x80\x9d")
					  ? "; a curly double quote (U+201D) is not one"
					  : "");
	token->kind = TOKEN_TEXT;
	token->text = arena_strdup(lexer->syntax->arena, strbuf_text(&bytes));
	return 0;
}
