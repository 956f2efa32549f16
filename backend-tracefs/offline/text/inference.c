#include "backend-tracefs/offline/text/inference.h"

#include <ctype.h>

enum {
	MAX_KEY_LENGTH = 64
};

static bool is_key(struct span word)
{
	return !span_is_empty(word) && span_length(word) <= MAX_KEY_LENGTH &&
	       !isdigit((unsigned char)*word.at) && !span_starts_with(word, "common_");
}

static bool is_remark(struct span text)
{
	return span_take(&text, ", ") && is_key(span_take_word(&text));
}

/* A leading zero may mean octal, hexadecimal or padding, so such a value stays text. */
static enum value_type guess_type(struct span text, enum radix radix, uint64_t *number)
{
	bool is_hexadecimal = radix == RADIX_HEXADECIMAL || span_starts_with(text, "0x");
	bool is_padded = !is_hexadecimal && span_length(text) > 1 && *text.at == '0';
	bool is_negative = span_starts_with(text, "-");

	if (is_padded || !span_take_number(&text, is_hexadecimal ? 16 : 10, number))
		return VALUE_STRING;
	if (radix == RADIX_EITHER && !is_hexadecimal && !is_negative && *number > 9)
		return VALUE_STRING;
	/* A unit or a remark may follow. */
	if (!span_is_empty(text) && !span_starts_with(text, " [") && !is_remark(text))
		return VALUE_STRING;
	return is_hexadecimal || (!is_negative && *number > INT64_MAX) ? VALUE_HEXADECIMAL
								       : VALUE_DECIMAL;
}

static void add_field(struct text_event *event, struct radix_rule rule, struct span key,
		      struct span text)
{
	struct text_value value = { .name = key, .type = VALUE_STRING };

	text = span_trim(text);
	span_drop_suffix(&text, ",");
	if (span_length(text) >= 2 && *text.at == '"' && span_drop_suffix(&text, "\""))
		text.at++;
	else
		value.type = guess_type(text, radix_of(rule, key), &value.number);
	value.text = text;
	event_add(event, value);
}

static bool take_key(struct span *text, struct span *key)
{
	struct span rest = *text;

	*key = span_take_word(&rest);
	if (!is_key(*key) || !(span_take(&rest, "=") || span_take(&rest, " = ")))
		return false;
	*text = rest;
	return true;
}

/* Moves past the next key that begins a word. `before` is what was skipped. */
static bool find_key(struct span *text, struct span *before, struct span *key)
{
	*before = *text;
	if (span_starts_with(*text, "\""))
		span_find_after((struct span){ text->at + 1, text->end }, "\"", text);
	while (!span_is_empty(*text)) {
		before->end = span_take_until(text, ' ').end;
		span_take(text, "[");
		if (take_key(text, key))
			return true;
	}
	before->end = text->end;
	return false;
}

/* A value runs up to the next key, since task and file names have spaces. */
static bool infer_assignments(struct span text, struct radix_rule rule, struct text_event *event)
{
	struct span key, next, value;
	bool has_key = take_key(&text, &key) || find_key(&text, &value, &key);

	if (!has_key)
		return false;
	for (bool is_bracketed = false; has_key; key = next) {
		has_key = find_key(&text, &value, &next);
		if (is_bracketed)
			span_drop_suffix(&value, "]");
		is_bracketed = has_key && next.at[-1] == '[';
		add_field(event, rule, key, value);
	}
	return true;
}

/* With no sign between key and value, only a value that begins with a digit is believed. */
static void infer_pairs(struct span text, struct radix_rule rule, struct text_event *event)
{
	for (;;) {
		struct span key = span_take_word(&text);

		span_take(&text, ":");
		if (!is_key(key) || !span_take_spaces(&text))
			return;

		struct span value = span_take_until(&text, ' '), digits = value;

		span_take(&digits, "-");
		if (span_is_empty(digits) || !isdigit((unsigned char)*digits.at))
			return;
		add_field(event, rule, key, value);
	}
}

void infer_fields(struct span text, struct radix_rule rule, struct text_event *event)
{
	if (!infer_assignments(text, rule, event))
		infer_pairs(text, rule, event);
}
