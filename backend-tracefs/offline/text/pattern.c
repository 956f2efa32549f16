#include "backend-tracefs/offline/text/pattern.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "backend-tracefs/offline/text/task_state.h"
#include "dcore/base/alloc.h"
#include "dcore/base/linux.h"

enum {
	MAX_TASK_NAME = 32
};

/* Some literal text, and then a value. */
struct step {
	struct span literal;
	char conversion; /* '~' for spaces, or 0 at the end */
	uint8_t place;	 /* among the event's values */
};

struct pattern {
	struct step *steps;
	size_t count;
	struct text_value values[MOST_KNOWN_FIELDS]; /* their names and types */
};

struct patterns {
	size_t count;
	struct pattern items[COUNT_OF(((struct known_event *)0)->patterns)];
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
	case '~':
		return span_take_spaces(text);
	default:
		return take_state_letters(text, conversion == 'P', number);
	}
}

static bool take_literal(struct span *text, struct span literal)
{
	if (span_length(*text) < span_length(literal) ||
	    (!span_is_empty(literal) && memcmp(text->at, literal.at, span_length(literal)) != 0))
		return false;
	text->at += span_length(literal);
	return true;
}

static bool match_steps(const struct step *step, struct span text, struct span *extra,
			struct text_value *values);

/* The shortest text after which the rest of the pattern fits. */
static bool match_text(const struct step *step, struct span text, struct span *extra,
		       struct text_value *values)
{
	size_t longest = MIN(span_length(text), step->conversion == 'c' ? MAX_TASK_NAME : SIZE_MAX);
	struct span next = step[1].literal, search = { text.at, text.at + longest };
	bool is_last = span_is_empty(next);

	do {
		const char *end = is_last ? search.end : span_take_until(&search, *next.at).end;

		if (match_steps(step + 1, (struct span){ end, text.end }, extra, values)) {
			values[step->place].text = (struct span){ text.at, end };
			return true;
		}
		is_last |= end == search.end;
	} while (!is_last);
	return false;
}

static bool match_steps(const struct step *step, struct span text, struct span *extra,
			struct text_value *values)
{
	for (; take_literal(&text, step->literal); step++) {
		struct text_value *value = &values[step->place];

		if (!step->conversion) {
			if (extra)
				*extra = span_trim(text);
			return extra ? span_starts_with(text, " ") : span_is_empty(text);
		}
		if (step->conversion == 'c' || step->conversion == 's')
			return match_text(step, text, extra, values);
		value->text.at = text.at;
		if (step->conversion == 'd' ? !span_take_number(&text, 10, &value->number)
					    : !take_value(&text, step->conversion, &value->number))
			return false;
		value->text.end = text.at;
	}
	return false;
}

bool patterns_match(const struct patterns *patterns, struct span text, struct span *extra,
		    struct text_event *event)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const struct pattern *pattern = &patterns->items[i];

		memcpy(event->values, pattern->values, pattern->count * sizeof(*event->values));
		if (match_steps(pattern->steps, text, extra, event->values)) {
			event->count = pattern->count;
			return true;
		}
	}
	return false;
}

static size_t field_number(char digit)
{
	return digit == '_' ? MOST_KNOWN_FIELDS : span_word_bytes[(uint8_t)digit] - 1U;
}

/* The values are in the order of the fields. An unwanted one goes past them all. */
static void compile(struct arena *arena, const struct known_event *known, const char *text,
		    struct pattern *pattern)
{
	struct step *step = pattern->steps = arena_array(arena, struct step, strlen(text) + 1);
	uint8_t places[MOST_KNOWN_FIELDS + 1] = { [MOST_KNOWN_FIELDS] = MOST_KNOWN_FIELDS };
	unsigned used = 0;

	for (const char *at = text; (at = strchr(at, '%')); at++)
		used |= 1U << field_number(at[1]);
	for (size_t i = 0; known->fields[i].name; i++) {
		places[i] = pattern->count;
		if (used >> i & 1)
			pattern->values[pattern->count++] =
				(struct text_value){ span_of(known->fields[i].name),
						     .type = known->fields[i].type };
	}
	do {
		const char *end = text + strcspn(text, "%~");

		*step = (struct step){ { text, end }, *end, MOST_KNOWN_FIELDS };
		if (*end == '%')
			*step = (struct step){ { text, end },
					       end[2],
					       places[field_number(end[1])] };
		text = end + (*end == '%' ? 3 : 1);
	} while (step++->conversion);
}

const struct patterns *patterns_compile(struct arena *arena, const struct known_event *known)
{
	struct patterns *patterns = arena_new(arena, struct patterns);

	for (; known->patterns[patterns->count]; patterns->count++)
		compile(arena, known, known->patterns[patterns->count],
			&patterns->items[patterns->count]);
	return patterns;
}
