#include "backend-tracefs/offline/text/graph.h"

#include <sys/param.h>

struct call_key {
	int32_t tid;
	int idle_cpu; /* each CPU has a thread 0 of its own */
	int depth;
};

/* "+ 85.190 us", or blank. */
static bool parse_duration(struct span text, uint64_t *nanoseconds)
{
	text = span_trim(text);
	if (!span_is_empty(text) && strchr("+!#*@$", *text.at))
		text.at++;
	span_take_spaces(&text);
	return span_take_fixed_point(&text, 3, nanoseconds) && span_equals(span_trim(text), "us");
}

static enum graph_step parse_exit(struct table *open_calls, const struct call_key *key,
				  struct span text, struct graph_line *line)
{
	struct span *opened = table_find(open_calls, key, sizeof(*key));

	if (opened) {
		line->function = *opened;
		table_remove(open_calls, opened);
	}
	if (span_take(&text, " /* ") && !span_starts_with(text, "="))
		line->function = span_take_until(&text, ' ');
	return span_is_empty(line->function) ? GRAPH_NAMELESS_EXIT : GRAPH_EXIT;
}

enum graph_step graph_parse(struct table *open_calls, struct span text,
			    const struct line_context *context, struct graph_line *line)
{
	*line = (struct graph_line){ 0 };

	struct span column = span_trim(span_take_until(&text, '|'));
	bool is_timed = parse_duration(column, &line->duration);
	struct span body = span_trim(text);

	if (span_equals(column, "==========>") || span_equals(column, "<=========="))
		return GRAPH_DECORATION;
	line->depth = (body.at - text.at) / 2 - 1;
	if ((!is_timed && !span_is_empty(column)) || line->depth < 0)
		return GRAPH_UNREADABLE;

	struct call_key key = { context->tid, context->tid ? 0 : context->cpu, line->depth };

	if (span_take(&body, "/* ")) {
		span_drop_suffix(&body, " */");
		line->function = body;
		return GRAPH_COMMENT;
	}
	if (span_take(&body, "}"))
		return is_timed ? parse_exit(open_calls, &key, body, line) : GRAPH_UNREADABLE;
	line->function = span_take_until(&body, '(');
	span_take_until(&body, ')');
	if (span_take(&body, ";"))
		return is_timed ? GRAPH_LEAF : GRAPH_UNREADABLE;
	if (!span_take(&body, " {"))
		return GRAPH_UNREADABLE;
	*(struct span *)table_insert(open_calls, &key, sizeof(key), NULL) = line->function;
	return GRAPH_ENTRY;
}

static void begin(const char *name, const struct graph_line *line, struct text_event *event)
{
	event_begin(event, "ftrace", span_of(name));
	event_add_text(event, "func", VALUE_SYMBOL, line->function);
	event_add_number(event, "depth", VALUE_INT, line->depth);
}

void graph_make_entry(const struct graph_line *line, struct text_event *event)
{
	begin("funcgraph_entry", line, event);
}

void graph_make_exit(const struct graph_line *line, uint64_t time, struct text_event *event)
{
	begin("funcgraph_exit", line, event);
	event_add_number(event, "calltime", VALUE_U64, time - MIN(time, line->duration));
	event_add_number(event, "rettime", VALUE_U64, time);
}
