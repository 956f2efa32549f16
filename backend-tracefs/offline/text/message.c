#include "backend-tracefs/offline/text/message.h"

#include <ctype.h>

#include "backend-tracefs/offline/text/inference.h"
#include "backend-tracefs/offline/text/pattern.h"
#include "backend-tracefs/offline/text/syscall_text.h"

enum {
	MOST_KINDS = 1 << 16
};

struct event_kind {
	const struct known_event *known; /* or NULL */
	const struct patterns *patterns;
	const char *system; /* or NULL */
	struct radix_rule radix;
};

void message_parser_init(struct message_parser *parser, struct line_reader *lines)
{
	*parser = (struct message_parser){ lines, .kinds = TABLE_OF(struct event_kind) };
}

void message_parser_free(struct message_parser *parser)
{
	table_free(&parser->kinds);
	arena_free(&parser->arena);
}

/* NULL if there are too many. */
static const struct event_kind *kind_of(struct message_parser *parser, struct span name)
{
	struct event_kind *kind = table_find(&parser->kinds, name.at, span_length(name));

	if (kind || parser->kinds.count == MOST_KINDS)
		return kind;
	kind = table_insert(&parser->kinds, name.at, span_length(name), NULL);
	kind->known = known_event_find(name);
	kind->patterns = kind->known ? patterns_compile(&parser->arena, kind->known) : NULL;
	kind->system = kind->known ? kind->known->system : usual_system(name);
	kind->radix = radix_rule_of(name, kind->system);
	return kind;
}

static bool make_print(struct span name, struct span caller, struct span text,
		       struct text_event *event)
{
	event_begin(event, "ftrace", name);
	event_add_text(event, "ip", VALUE_SYMBOL, caller);
	event_add_text(event, "buf", VALUE_MESSAGE, text);
	return true;
}

void message_make_marker(struct span text, struct text_event *event)
{
	make_print(span_of("print"), span_of("tracing_mark_write"), text, event);
}

/* "caller: text", or from trace-cmd report -R "ip=caller buf=text". */
static bool parse_print(struct span name, struct span text, struct text_event *event)
{
	bool is_raw = span_take(&text, "ip=");
	struct span caller = span_take_until(&text, is_raw ? ' ' : ':');

	if (is_raw)
		return span_take(&text, "buf=") && make_print(name, caller, text, event);
	span_take(&text, " ");
	return caller.end < text.end && make_print(name, caller, text, event);
}

/* "function <-caller" from the kernel; from trace-cmd "function" or "function <-- caller". */
static bool parse_function(struct span text, struct text_event *event)
{
	struct span function = text, caller;
	bool has_caller = span_find_after(text, " <-", &caller);

	if (has_caller) {
		function.end = caller.at - strlen(" <-");
		span_take(&caller, "- ");
	}
	event_begin(event, "ftrace", span_of("function"));
	event_add_text(event, "ip", VALUE_SYMBOL, function);
	if (has_caller)
		event_add_text(event, "parent_ip", VALUE_SYMBOL, caller);
	return !span_is_empty(function);
}

static bool make_kernel_stack(struct span frames, struct text_event *event)
{
	uint64_t depth = 0;

	for (struct span rest = frames; !span_is_empty(rest); take_line(&rest))
		depth++;
	event_begin(event, "ftrace", span_of("kernel_stack"));
	event_add_number(event, "size", VALUE_INT, depth);
	event_add_text(event, "caller", VALUE_FRAMES, frames);
	return true;
}

static bool make_user_stack(struct span frames, const struct line_context *context,
			    struct text_event *event)
{
	event_begin(event, "ftrace", span_of("user_stack"));
	if (context->tgid)
		event_add_number(event, "tgid", VALUE_UNSIGNED, context->tgid);
	event_add_text(event, "caller", VALUE_FRAMES, frames);
	return true;
}

/* "(function+0x0/0x40)" or "(caller+0x1c/0x90 <- function)", before a probe's arguments. */
static bool take_probe_site(struct span *text, struct text_event *event)
{
	struct span rest = *text, second;

	if (!span_take(&rest, "("))
		return false;

	struct span first = span_take_until(&rest, ')');
	struct span digits = first;
	uint64_t address;
	bool is_user = span_starts_with(first, "0x");
	/* Only trace-cmd prints bare addresses, and it puts the function first. */
	bool is_bare = span_take_digits(&digits, 16, &address) && digits.at - first.at >= 8;

	if (first.end == rest.end ||
	    !(is_user || is_bare || span_find_after(first, "+0x", &second)))
		return false;
	event->system = is_user ? "uprobes" : "kprobes";
	if (span_find_after(first, " <- ", &second)) {
		first.end = second.at - strlen(" <- ");
		event_add_text(event, "__probe_func", VALUE_SYMBOL, is_bare ? first : second);
		event_add_text(event, "__probe_ret_ip", VALUE_SYMBOL, is_bare ? second : first);
	} else {
		event_add_text(event, "__probe_ip", VALUE_SYMBOL, first);
	}
	*text = span_trim(rest);
	return true;
}

/* A provider would take the address of such a string for the field's value. */
static void drop_misread_numbers(const struct known_event *known, struct text_event *event)
{
	size_t kept = 0;

	for (size_t i = 0; i < event->count; i++) {
		const struct text_value *value = &event->values[i];
		const struct known_field *field = known->fields;

		while (field->name && !span_equals(value->name, field->name))
			field++;
		if (!field->name || field->type == VALUE_STRING || value->type != VALUE_STRING)
			event->values[kept++] = *value;
	}
	event->count = kept;
}

static bool parse_tracepoint(const struct event_kind *kind, struct span name, struct span text,
			     struct text_event *event)
{
	struct span fields = text, extra;

	if (!kind)
		return false;

	struct radix_rule radix = kind->radix;

	event_begin(event, kind->system, name);
	if (kind->known && patterns_match(kind->patterns, text, NULL, event))
		return true;
	/* Vendors add words at the end. */
	if (kind->known && patterns_match(kind->patterns, text, &extra, event)) {
		infer_fields(extra, radix, event);
		return true;
	}
	if (!event->system && take_probe_site(&fields, event))
		radix.is_unknown = false;
	event->system = event->system ?: UNKNOWN_SYSTEM;
	event->is_inferred = true;
	infer_fields(fields, radix, event);
	if (kind->known)
		drop_misread_numbers(kind->known, event);
	event_add_text(event, "text", VALUE_STRING, text);
	return true;
}

/* The wakeup tracers' "0:120:R   + [003]  2312:100:R name", or the same with "==>". */
static bool parse_task_change(struct span text, struct text_event *event)
{
	struct span rest = text, first = span_take_until(&rest, '[');
	bool is_switch = span_drop_suffix(&first, " ==> ");
	uint64_t tid;

	if ((!is_switch && !span_drop_suffix(&first, " + ")) ||
	    !span_take_digits(&first, 10, &tid) || !span_take(&first, ":") ||
	    span_length(span_trim(first)) > strlen("120:R"))
		return false;
	event_begin(event, "ftrace", span_of(is_switch ? "context_switch" : "wakeup"));
	event_add_text(event, "text", VALUE_STRING, text);
	return true;
}

/* The kernel prints a latency tracer's records with no name. */
static bool parse_tracer(struct message_parser *parser, const char *name, struct span text,
			 struct text_event *event)
{
	const struct event_kind *kind = kind_of(parser, span_of(name));

	event_begin(event, "ftrace", span_of(name));
	return kind && patterns_match(kind->patterns, text, NULL, event);
}

/* "name: text" */
static bool parse_named(struct message_parser *parser, struct span name, struct span text,
			const struct line_context *context, struct text_event *event)
{
	struct span call = name, bare = span_trim(text);

	/* A kernel that hides its symbols prints an address or 0 for the marker's writer. */
	if (span_equals(name, "tracing_mark_write") || span_equals(name, "0") ||
	    span_starts_with(name, "0x")) {
		span_take(&text, " ");
		return make_print(span_of("print"), name, text, event);
	}
	if (span_equals(name, "print") || span_equals(name, "bprint") || span_equals(name, "bputs"))
		return parse_print(name, (struct span){ bare.at, text.end }, event);
	if (span_equals(name, "function"))
		return parse_function(bare, event);
	if (span_equals(name, "kernel_stack"))
		return make_kernel_stack(lines_take_frames(parser->lines), event);
	if (span_equals(name, "user_stack") && span_starts_with(bare, "=> "))
		return make_user_stack(
			(struct span){ bare.at, lines_take_frames(parser->lines).end }, context,
			event);
	/* Guessed fields would not do: the syscall provider takes them by position. */
	if (span_take(&call, "sys_enter_"))
		return syscall_parse_entry(call, bare, event);
	if (span_take(&call, "sys_exit_") && syscall_parse_exit(call, bare, event))
		return true;
	return parse_tracepoint(kind_of(parser, name), name, bare, event);
}

bool message_parse(struct message_parser *parser, struct span text,
		   const struct line_context *context, struct text_event *event)
{
	struct span rest = text, name = span_take_word(&rest), bare = span_trim(text);

	if (span_equals(bare, "<stack trace>"))
		return make_kernel_stack(lines_take_frames(parser->lines), event);
	if (span_equals(bare, "<user stack trace>"))
		return make_user_stack(lines_take_frames(parser->lines), context, event);
	if (span_is_empty(name))
		return parse_tracer(parser, "timerlat", bare, event) ||
		       parse_tracer(parser, "hwlat", bare, event);
	if (isdigit((unsigned char)*name.at) &&
	    (parse_task_change(bare, event) || parse_tracer(parser, "osnoise", bare, event)))
		return true;
	if (span_take(&rest, ":"))
		return parse_named(parser, name, rest, context, event);
	rest.end = bare.end;
	if (span_take(&name, "sys_")) {
		if (span_take(&rest, " -> "))
			return syscall_parse_exit(name, rest, event);
		if (span_take(&rest, "("))
			return span_drop_suffix(&rest, ")") &&
			       syscall_parse_entry(name, rest, event);
	}
	/* No event has a dot in its name, so this is a function that called trace_printk(). */
	if (span_starts_with(rest, ".") && span_take_until(&rest, ' ').end[-1] == ':')
		return parse_print(span_of("bprint"), text, event);
	return span_find_after(bare, " <-", &rest) && parse_function(bare, event);
}
