/*
 * json.c - json(text, "a.b[2]"): one element of a JSON document, or NULL.
 *
 * It reads no further than that element, so a document that strsize has cut short still serves.
 * A string comes without its quotes and with its escapes as written; any other value as it stands.
 */
#include <string.h>

#include "dcore/vm/subroutines/call.h"

#define SPACE " \t\r\n"

static const char *skip_space(const char *next)
{
	return next + strspn(next, SPACE);
}

/* Each of these returns what follows, or NULL if the document is malformed or ends first. */

static const char *skip_string(const char *next)
{
	for (next++; *next != '"'; next++)
		if (!*next || (*next == '\\' && !*++next))
			return NULL;
	return next + 1;
}

static const char *skip_word(const char *next)
{
	static const char *const words[] = { "true", "false", "null" };
	size_t length = strspn(next, "+-.0123456789eE");

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (!strncmp(next, words[i], strlen(words[i])))
			length = strlen(words[i]);
	return length && next[length] && strchr(SPACE ",]}", next[length]) ? next + length : NULL;
}

static const char *skip_value(const char *next)
{
	size_t depth = 0;

	if (*next != '"' && *next != '{' && *next != '[')
		return skip_word(next);
	do {
		if (!*next)
			return NULL;
		depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
		next = *next == '"' ? skip_string(next) : next + 1;
	} while (next && depth);
	return next;
}

static const char *skip_mark(const char *next, char mark)
{
	if (!next)
		return NULL;
	next = skip_space(next);
	return *next == mark ? skip_space(next + 1) : NULL;
}

static const char *find_member(const char *object, const char *name, size_t length)
{
	for (const char *next = skip_mark(object, '{'); next && *next == '"';) {
		const char *end = skip_string(next), *value = skip_mark(end, ':');

		if (!value ||
		    ((size_t)(end - next) == length + 2 && !memcmp(next + 1, name, length)))
			return value;
		next = skip_mark(skip_value(value), ',');
	}
	return NULL;
}

static const char *find_element(const char *array, unsigned long index)
{
	const char *next = skip_mark(array, '[');

	for (; next && index; index--)
		next = skip_mark(skip_value(next), ',');
	return next;
}

static const char *select_value(const char *value, const char *selector)
{
	while (value && *(selector += strspn(selector, ".[]"))) {
		size_t length = strcspn(selector, ".[]");

		if (*value == '[' && strspn(selector, "0123456789") == length)
			value = find_element(value, strtoul(selector, NULL, 10));
		else
			value = find_member(value, selector, length);
		selector += length;
	}
	return value;
}

bool call_json(struct call *call)
{
	const char *value =
		select_value(skip_space(call->arguments[0].text), call->arguments[1].text);
	const char *end = value ? skip_value(value) : NULL;

	if (!end)
		return true;

	size_t quotes = *value == '"';

	return call_gives_text(call, value + quotes, end - value - 2 * quotes);
}
