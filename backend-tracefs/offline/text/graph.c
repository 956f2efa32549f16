#include "backend-tracefs/offline/text/graph.h"

#include <sys/param.h>

struct call_key {
	int32_t tid;
	int idle_cpu; /* each CPU has a thread 0 of its own */
	int depth;
};

struct call {
	struct span function;
	uint64_t entered; /* the time of its entry, or 0 if the text lacks that */
};

struct graph_line {
	struct call_key key;
	struct call call;
	bool is_timed;
	uint64_t duration;
};

struct graph_cpu {
	struct line_context first, current; /* only their threads */
};

void graph_init(struct graph *graph)
{
	*graph = (struct graph){ .open_calls = TABLE_OF(struct call),
				 .cpus = TABLE_OF(struct graph_cpu) };
}

bool graph_read_switch(struct graph *graph, struct conversion *conversion, struct span text)
{
	struct line_context from = { 0 }, to = { 0 };
	struct span right;
	bool is_new;
	int number;

	if (!take_cpu(&text, &number) || !span_take(&text, ")") ||
	    !span_find_after(text, " => ", &right) ||
	    !parse_graph_task((struct span){ text.at, right.at - strlen(" => ") }, &from) ||
	    !parse_graph_task(right, &to))
		return false;

	int key[] = { graph->section, number };
	struct graph_cpu *cpu = table_insert(&graph->cpus, key, sizeof(key), &is_new);

	if (is_new)
		cpu->first = from;
	if (is_new && conversion->capture->recording.lacks.tid)
		conversion_make_stale(conversion);
	cpu->current = to;
	return true;
}

static void complete_context(struct graph *graph, struct conversion *conversion,
			     struct line_context *context)
{
	struct recording *recording = &conversion->capture->recording;

	if (context->lacks_time) {
		context->timestamp = conversion_stand_in_time(conversion);
		recording->lacks.time =
			"the text has no times, which the option funcgraph-abstime adds";
	}
	if (!context->lacks_thread)
		return;

	int key[] = { graph->section, context->cpu };
	const struct graph_cpu *cpu = table_find(&graph->cpus, key, sizeof(key));

	/* A CPU with no banner has run one thread throughout. */
	context->tid = cpu ? cpu->current.tid : INT32_MIN + context->cpu;
	context->task = cpu ? cpu->current.task : (struct span){ 0 };
	if (!cpu && !recording->lacks.tid)
		recording->lacks.tid = arena_printf(&conversion->capture->arena,
						    "the text does not name the thread on CPU %d, "
						    "which the option funcgraph-proc does",
						    context->cpu);
}

/* "+ 85.190 us", or blank. */
static bool parse_duration(struct span text, uint64_t *nanoseconds)
{
	if (!span_is_empty(text) && strchr("+!#*@$", *text.at))
		text.at++;
	span_take_spaces(&text);
	return span_take_fixed_point(&text, 3, nanoseconds) && span_equals(span_trim(text), "us");
}

static void begin(const char *name, const struct graph_line *line, struct text_event *event)
{
	event_begin(event, "ftrace", span_of(name));
	event_add_text(event, "func", VALUE_SYMBOL, line->call.function);
	event_add_number(event, "depth", VALUE_INT, line->key.depth);
}

static bool add_entry(struct conversion *conversion, const struct graph_line *line,
		      const struct line_context *context)
{
	begin("funcgraph_entry", line, &conversion->event);
	return conversion_add_event(conversion, context);
}

static bool add_exit(struct conversion *conversion, const struct graph_line *line,
		     const struct line_context *context)
{
	struct text_event *event = &conversion->event;
	uint64_t time = context->timestamp;

	begin("funcgraph_exit", line, event);
	if (context->lacks_time) {
		event_add_number(event, "duration", VALUE_U64, line->duration);
		event_add_number(event, "__entered", VALUE_U64, line->call.entered);
	} else {
		event_add_number(event, "calltime", VALUE_U64, time - MIN(time, line->duration));
		event_add_number(event, "rettime", VALUE_U64, time);
	}
	return conversion_add_event(conversion, context);
}

/* `text` follows the brace, and may name the function. */
static bool read_exit(struct graph *graph, struct conversion *conversion, struct span text,
		      struct graph_line *line, const struct line_context *context)
{
	struct call *opened = table_find(&graph->open_calls, &line->key, sizeof(line->key));

	if (opened) {
		line->call = *opened;
		table_remove(&graph->open_calls, opened);
	}
	if (span_take(&text, " /* ") && !span_starts_with(text, "=") &&
	    !span_starts_with(text, "ret=")) {
		struct span name = span_take_until(&text, ' '), known = line->call.function;

		/* The entry's line may have its module too. */
		if (!span_is_same(name, span_take_until(&known, ' ')))
			line->call = (struct call){ name, 0 };
	}
	/* Such a function was entered before the text begins. */
	if (span_is_empty(line->call.function))
		return conversion_add_loss(conversion, context->buffer, context->cpu, 1);
	return add_exit(conversion, line, context);
}

/* An entry; or with "f();" its exit too. */
static bool read_entry(struct graph *graph, struct conversion *conversion, struct span text,
		       struct graph_line *line, struct line_context *context)
{
	line->call = (struct call){ span_take_until(&text, '('), context->timestamp };
	span_take_until(&text, ')');
	if (span_take(&text, " {")) {
		*(struct call *)table_insert(&graph->open_calls, &line->key, sizeof(line->key),
					     NULL) = line->call;
		return add_entry(conversion, line, context);
	}
	if (!span_take(&text, ";") || !line->is_timed || !add_entry(conversion, line, context))
		return false;
	context->timestamp += context->lacks_time ? 1 : line->duration;
	return add_exit(conversion, line, context);
}

/* The graph tracer prints other events as comments, and markers as their bare text. */
static bool read_comment(struct conversion *conversion, struct span text,
			 const struct line_context *context)
{
	span_drop_suffix(&text, " */");
	if (!message_parse(&conversion->messages, text, context, &conversion->event))
		message_make_marker(text, &conversion->event);
	return conversion_add_event(conversion, context);
}

bool graph_read_call(struct graph *graph, struct conversion *conversion, struct span text,
		     struct line_context *context)
{
	struct span column = span_trim(span_take_until(&text, '|')), body = span_trim(text);
	struct graph_line line = { .key.depth = (body.at - text.at) / 2 - 1 };

	if (span_equals(column, "==========>") || span_equals(column, "<=========="))
		return true;
	line.is_timed = parse_duration(column, &line.duration);
	if ((!line.is_timed && !span_is_empty(column)) || line.key.depth < 0)
		return false;
	complete_context(graph, conversion, context);
	line.key.tid = context->tid;
	line.key.idle_cpu = context->tid ? 0 : context->cpu;
	if (span_take(&body, "/* "))
		return read_comment(conversion, body, context);
	if (span_take(&body, "}"))
		return line.is_timed && read_exit(graph, conversion, body, &line, context);
	return read_entry(graph, conversion, body, &line, context);
}

void graph_begin_pass(struct graph *graph, struct conversion *conversion)
{
	struct graph_cpu *cpu;

	table_free(&graph->open_calls);
	conversion->capture->recording.lacks.tid = NULL;
	graph->section = 0;
	table_each(cpu, &graph->cpus)
		cpu->current = cpu->first;
}

void graph_free(struct graph *graph)
{
	table_free(&graph->open_calls);
	table_free(&graph->cpus);
}
