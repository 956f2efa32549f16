#include "backend-tracefs/offline/text/pattern.h"

#include <sys/socket.h>

#include "backend-tracefs/offline/text/task_state.h"
#include "dcore/base/alloc.h"
#include "dcore/base/linux.h"

enum {
	MAX_TASK_NAME = 32
};

struct match {
	struct text_value
		values[MOST_KNOWN_FIELDS + 1]; /* by field number; the last is for the unwanted */
	unsigned found;			       /* a bit for each */
	struct span *extra; /* for more words after the pattern, or NULL if there may be none */
};

bool take_syscall_arguments(struct span *text, uint64_t arguments[SYSCALL_ARGUMENTS])
{
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		if ((i && !span_take(text, ", ")) || !span_take_number(text, 16, &arguments[i]))
			return false;
	return true;
}

static bool take_device(struct span *text, uint64_t *device)
{
	uint64_t major, minor;

	if (!span_take_digits(text, 10, &major) || !span_take(text, ",") ||
	    !span_take_digits(text, 10, &minor))
		return false;
	*device = major << MINOR_BITS | minor;
	return true;
}

/* Its index among the choices. */
static bool take_choice(struct span *text, const char *const *choices, uint64_t *index)
{
	for (*index = 0; choices[*index]; ++*index)
		if (span_take(text, choices[*index]))
			return true;
	return false;
}

static bool take_io_priority(struct span *text, uint64_t *priority)
{
	uint64_t class, hint, level;

	if (!take_choice(text, (const char *const[]){ "none", "rt", "be", "idle", NULL }, &class) &&
	    !span_take_number(text, 10, &class))
		return false;
	if (!span_take(text, ",") || !span_take_digits(text, 10, &hint) || !span_take(text, ",") ||
	    !span_take_digits(text, 10, &level))
		return false;
	*priority = class << 13 | hint << 3 | level;
	return true;
}

/* The kernel's numbers, from 1. */
static bool take_tcp_state(struct span *text, uint64_t *state)
{
	static const char *const names[] = {
		"ESTABLISHED", "SYN_SENT",   "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT",
		"CLOSE",       "CLOSE_WAIT", "LAST_ACK", "LISTEN",    "CLOSING",   "NEW_SYN_RECV",
	};

	if (!span_take(text, "TCP_"))
		return span_take_number(text, 10, state);

	struct span name = span_take_word(text);

	for (*state = 1; *state <= COUNT_OF(names); ++*state)
		if (span_equals(name, names[*state - 1]))
			return true;
	return false;
}

static bool take_family(struct span *text, uint64_t *family)
{
	if (!span_take(text, "AF_INET"))
		return span_take_number(text, 10, family);
	*family = span_take(text, "6") ? AF_INET6 : AF_INET;
	return true;
}

static bool take_value(struct span *text, char conversion, uint64_t *number)
{
	uint64_t arguments[SYSCALL_ARGUMENTS];

	switch (conversion) {
	case 'd':
		return span_take_number(text, 10, number);
	case 'x':
		return span_take_number(text, 16, number);
	case 'w':
		return !span_is_empty(span_take_word(text));
	case 'A':
		return take_syscall_arguments(text, arguments);
	case 'B':
		return take_choice(text, (const char *const[]){ "false", "true", NULL }, number);
	case 'D':
		return take_device(text, number);
	case 'F':
		return span_take_fixed_point(text, 9, number);
	case 'H':
		return take_choice(text, (const char *const[]){ "unhandled", "handled", NULL },
				   number);
	case 'I':
		return take_io_priority(text, number);
	case 'L':
		return take_choice(text, (const char *const[]){ "irq", "thread", "user-ret", NULL },
				   number);
	case 'S':
		return take_tcp_state(text, number);
	case 'Y':
		return take_family(text, number);
	case 'Z':
		*number = 0;
		return true;
	default:
		return take_state_letters(text, conversion == 'P', number);
	}
}

static bool match_rest(const char *pattern, struct span text, struct match *match);

/* The shortest text after which the rest of the pattern fits. */
static bool match_text(const char *pattern, struct span text, size_t longest, struct span *value,
		       struct match *match)
{
	for (size_t length = 0; length <= longest && length <= span_length(text); length++) {
		struct span rest = { text.at + length, text.end };

		if ((span_is_empty(rest) || *rest.at == *pattern) &&
		    match_rest(pattern, rest, match)) {
			*value = (struct span){ text.at, rest.at };
			return true;
		}
	}
	return false;
}

static bool match_rest(const char *pattern, struct span text, struct match *match)
{
	while (*pattern) {
		if (*pattern == '~') {
			if (!span_take_spaces(&text))
				return false;
			pattern++;
			continue;
		}
		if (*pattern != '%') {
			if (span_is_empty(text) || *text.at++ != *pattern++)
				return false;
			continue;
		}

		size_t field = pattern[1] == '_'
				       ? COUNT_OF(match->values) - 1
				       : (size_t)(pattern[1] - (pattern[1] > '9' ? 'a' - 10 : '0'));
		struct text_value *value = &match->values[field];
		char conversion = pattern[2];

		pattern += 3;
		match->found |= 1U << field;
		if (conversion == 'c' || conversion == 's')
			return match_text(pattern, text,
					  conversion == 'c' ? MAX_TASK_NAME : SIZE_MAX,
					  &value->text, match);
		value->text.at = text.at;
		if (!take_value(&text, conversion, &value->number))
			return false;
		value->text.end = text.at;
	}
	if (!match->extra)
		return span_is_empty(text);
	*match->extra = span_trim(text);
	return span_starts_with(text, " ");
}

bool pattern_match(const struct known_event *known, struct span text, struct span *extra,
		   struct text_event *event)
{
	for (const char *const *pattern = known->patterns; *pattern; pattern++) {
		struct match match = { .extra = extra };

		if (!match_rest(*pattern, text, &match))
			continue;
		for (size_t i = 0; known->fields[i].name; i++) {
			match.values[i].name = span_of(known->fields[i].name);
			match.values[i].type = known->fields[i].type;
			if (match.found & 1U << i)
				event_add(event, match.values[i]);
		}
		return true;
	}
	return false;
}
