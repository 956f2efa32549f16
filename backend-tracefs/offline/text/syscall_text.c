#include "backend-tracefs/offline/text/syscall_text.h"

#include "dcore/base/alloc.h"

struct flag_name {
	const char *name;
	uint32_t value;
	bool is_only_for_x86; /* Arm and PowerPC have another value */
};

static const struct flag_name open_flags[] = {
	{ "O_RDONLY", 0, false },	  { "O_WRONLY", 01, false },
	{ "O_RDWR", 02, false },	  { "O_CREAT", 0100, false },
	{ "O_EXCL", 0200, false },	  { "O_NOCTTY", 0400, false },
	{ "O_TRUNC", 01000, false },	  { "O_APPEND", 02000, false },
	{ "O_NONBLOCK", 04000, false },	  { "O_DSYNC", 010000, false },
	{ "O_NOATIME", 01000000, false }, { "O_CLOEXEC", 02000000, false },
	{ "O_DIRECT", 040000, true },	  { "O_LARGEFILE", 0100000, true },
	{ "O_DIRECTORY", 0200000, true }, { "O_NOFOLLOW", 0400000, true },
	{ "O_TMPFILE", 020200000, true }, { 0 },
};

static const struct flag_name futex_operations[] = {
	{ "FUTEX_WAIT", 0, false },
	{ "FUTEX_WAKE", 1, false },
	{ "FUTEX_FD", 2, false },
	{ "FUTEX_REQUEUE", 3, false },
	{ "FUTEX_CMP_REQUEUE", 4, false },
	{ "FUTEX_WAKE_OP", 5, false },
	{ "FUTEX_LOCK_PI", 6, false },
	{ "FUTEX_UNLOCK_PI", 7, false },
	{ "FUTEX_TRYLOCK_PI", 8, false },
	{ "FUTEX_WAIT_BITSET", 9, false },
	{ "FUTEX_WAKE_BITSET", 10, false },
	{ "FUTEX_WAIT_REQUEUE_PI", 11, false },
	{ "FUTEX_CMP_REQUEUE_PI", 12, false },
	{ "FUTEX_PRIVATE_FLAG", 128, false },
	{ "FUTEX_CLOCK_REALTIME", 256, false },
	{ 0 },
};

/* "O_RDWR|O_DSYNC|0x100000" */
static bool take_flags(struct span *text, const struct flag_name *names, bool is_x86,
		       uint64_t *flags)
{
	*flags = 0;
	do {
		struct span word = span_take_word(text);
		const struct flag_name *flag = names;
		uint64_t others;

		while (flag->name && !span_equals(word, flag->name))
			flag++;
		if (flag->name && (is_x86 || !flag->is_only_for_x86))
			*flags |= flag->value;
		else if (span_take(&word, "0x") && span_take_digits(&word, 16, &others) &&
			 span_is_empty(word))
			*flags |= others;
		else
			return false;
	} while (span_take(text, "|"));
	return true;
}

bool open_flags_decode(struct span text, bool is_x86, uint64_t *flags)
{
	return take_flags(&text, open_flags, is_x86, flags);
}

/* How many strings the kernel prints for a call that has any. */
static size_t string_count(struct span call)
{
	static const char *const with_two[] = {
		"add_key",    "getxattr",   "getxattrat",  "lgetxattr",	  "link",
		"linkat",     "listxattr",  "listxattrat", "llistxattr",  "lremovexattr",
		"lsetxattr",  "move_mount", "pivot_root",  "removexattr", "removexattrat",
		"rename",     "renameat",   "renameat2",   "request_key", "setxattr",
		"setxattrat", "symlink",    "symlinkat",
	};

	for (size_t i = 0; i < COUNT_OF(with_two); i++)
		if (span_equals(call, with_two[i]))
			return 2;
	return span_equals(call, "mount") ? 3 : 1;
}

/* "name: value". Where `is_like_c`, a number with no 0x is decimal, or octal after a 0. */
static bool take_argument(struct span *text, bool is_like_c, struct text_value *value)
{
	*value = (struct text_value){ span_take_word(text), .type = VALUE_UNSIGNED_LONG };
	if (span_is_empty(value->name) || !span_take(text, ": "))
		return false;
	if (span_starts_with(*text, "O_")) {
		value->type = VALUE_OPEN_FLAGS;
		value->text = *text;
		return take_flags(text, open_flags, true, &value->number);
	}
	if (!is_like_c || span_starts_with(*text, "0x"))
		return span_take_number(text, 16, &value->number);
	return span_take_digits(text, span_starts_with(*text, "0") ? 8 : 10, &value->number);
}

/* Whether what follows a quote reads as more arguments and the start of another string. */
static bool leads_to_a_string(struct span text)
{
	struct text_value ignored;

	while (span_take(&text, ", ") && take_argument(&text, true, &ignored))
		if (span_starts_with(text, " \""))
			return true;
	return false;
}

/*
 * Moves past the closing quote of a string that has `later_count` strings after it. Each string
 * but the last ends at a quote that leads to another. If more quotes than that do, as in the one
 * name "a", mode: 7 "", there is no telling which are real.
 */
static bool skip_string(struct span *text, size_t later_count)
{
	const char *first_end = NULL, *last_quote = NULL;
	size_t ends = 0;

	for (struct span rest = *text; span_find_after(rest, "\"", &rest);) {
		last_quote = rest.at;
		if (leads_to_a_string(rest) && !ends++)
			first_end = rest.at;
	}
	if (!last_quote || ends != later_count)
		return false;
	text->at = ends ? first_end : last_quote;
	return true;
}

/* The rest of `(61:0a, ...) "a."...`, which has the characters too if any can be printed. */
static bool skip_buffer(struct span *text)
{
	size_t size = 0;
	uint64_t byte;

	while ((!size || span_take(text, ":")) && span_take_digits(text, 16, &byte))
		size++;
	span_take(text, ", ...");
	if (!span_take(text, ")"))
		return false;
	if (!span_take(text, " \""))
		return true;
	if (span_length(*text) < size)
		return false;
	text->at += size;
	return span_take(text, "\"...") || span_take(text, "\"");
}

static bool parse_arguments(struct span call, struct span text, struct text_event *event)
{
	bool has_data = memchr(text.at, '"', span_length(text));
	size_t strings_left = has_data ? string_count(call) : 0;

	while (!span_is_empty(text)) {
		struct text_value value;

		if (!take_argument(&text, has_data, &value))
			return false;
		event_add(event, value);
		if (span_take(&text, " (") && !skip_buffer(&text))
			return false;
		if (span_take(&text, " \"") &&
		    (!strings_left || !skip_string(&text, --strings_left)))
			return false;
		if (!span_is_empty(text) && !span_take(&text, ", "))
			return false;
	}
	if (span_equals(call, "openat") &&
	    event->values[event->count - 1].type == VALUE_OPEN_FLAGS) {
		event_add_number(event, "mode", VALUE_UNSIGNED_LONG, 0);
		event->lacks_unused_argument = true;
	}
	return true;
}

static bool parse_futex(struct span text, struct text_event *event)
{
	static const char *const later_names[] = { "val", "utime", "uaddr2", "val3" };
	uint64_t operation, address;

	if (!take_flags(&text, futex_operations, false, &operation) ||
	    !span_take(&text, " uaddr=") || !span_take_number(&text, 10, &address))
		return false;
	event_add_number(event, "uaddr", VALUE_UNSIGNED_LONG, address);
	event_add_number(event, "op", VALUE_UNSIGNED_LONG, operation);
	for (size_t i = 0; i < COUNT_OF(later_names); i++) {
		struct span rest = span_trim(text), name = span_take_word(&rest);
		uint64_t number = 0;

		/* Some operations take a count in place of the time. */
		if (span_equals(name, "val2"))
			name = span_of("utime");
		if (span_equals(name, later_names[i]) && span_take(&rest, "=") &&
		    span_take_number(&rest, 10, &number))
			text = rest;
		else
			event->lacks_unused_argument = true;
		event_add_number(event, later_names[i], VALUE_UNSIGNED_LONG, number);
	}
	return span_is_empty(text);
}

/* "1 fd=1 buf=0x7ffc10 count=16": the call's number, then the fields, with any data last. */
static bool parse_fields(struct span text, struct text_event *event)
{
	if (!span_take_number(&text, 10, &event->values[0].number))
		return false;
	while (span_take_spaces(&text)) {
		struct text_value value = { span_take_word(&text), .type = VALUE_UNSIGNED_LONG };

		if (span_starts_with(value.name, "__") && span_drop_suffix(&value.name, "_val"))
			return true;
		if (span_is_empty(value.name) || !span_take(&text, "=") ||
		    !span_take_number(&text, 10, &value.number))
			return false;
		event_add(event, value);
	}
	return span_is_empty(text);
}

/* The text seldom gives a named call's number. This is the kernel's value for "none". */
static void begin_syscall(struct text_event *event, const char *prefix, struct span call)
{
	event_begin(event, "syscalls", call);
	event->name_prefix = prefix;
	event_add_number(event, "__syscall_nr", VALUE_INT, -1);
}

bool syscall_parse_entry(struct span call, struct span text, struct text_event *event)
{
	begin_syscall(event, "sys_enter_", call);
	span_take(&text, "[FAILED TO PARSE] ");
	if (span_take(&text, "__syscall_nr=") || span_take(&text, "nr="))
		return parse_fields(text, event);
	if (span_equals(call, "futex") && span_take(&text, "op="))
		return parse_futex(text, event);
	return parse_arguments(call, text, event);
}

bool syscall_parse_exit(struct span call, struct span text, struct text_event *event)
{
	uint64_t result;

	if (!span_starts_with(text, "0x") || !span_take_number(&text, 16, &result))
		return false;
	begin_syscall(event, "sys_exit_", call);
	event_add_number(event, "ret", VALUE_RETURN, result);
	return span_is_empty(text);
}
