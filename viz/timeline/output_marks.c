#include "viz/timeline/output_marks.h"

#include <ctype.h>

#include "dcore/output/layout.h"
#include "dcore/probe/builtin.h"
#include "viz/text/json_text.h"
#include "viz/wrapper.h"

struct output_marks {
	struct wrapper wrapper;
	struct canvas *canvas;
	struct renderer renderer; /* has the record's text so far */
	struct clause_record record;
	bool has_items, has_own_track;
};

static struct output_marks *marks_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct output_marks, wrapper.printer);
}

static uint64_t advance(struct printer *printer, const struct moment *moment)
{
	struct printer *next = marks_of(printer)->wrapper.next;

	if (moment->kind == MOMENT_LAST)
		canvas_advance(marks_of(printer)->canvas, moment->time);
	return next->advance ? next->advance(next, moment) : UINT64_MAX;
}

static void pass_progress(struct printer *printer, uint64_t records, double share)
{
	struct printer *next = marks_of(printer)->wrapper.next;

	next->progress(next, records, share);
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	struct output_marks *marks = marks_of(printer);

	marks->record = *record;
	marks->has_items = false;
	strbuf_truncate(&marks->renderer.out, 0);
	marks->wrapper.next->begin_record(marks->wrapper.next, record);
}

static void add_item(struct printer *printer, const struct item *item)
{
	struct output_marks *marks = marks_of(printer);
	struct renderer *renderer = &marks->renderer;

	marks->has_items = true;
	if (item->kind == ITEM_PRINTF)
		render_format(renderer, item->format, item->values);
	else if (item->kind == ITEM_TRACE)
		layout_trace(renderer, item->values);
	else if (item->kind == ITEM_PRINT)
		layout_print(renderer, item->values,
			     item->value_count > 1 ? item->values + 1 : NULL);
	else if (item->kind == ITEM_MEMORY)
		layout_memory(&renderer->out, item->values->bytes, item->values->size);
	marks->wrapper.next->item(marks->wrapper.next, item);
}

/* Columns mean nothing in a label. */
static void squeeze(struct strbuf *out, const char *text)
{
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			strbuf_putc(out, *text);
		else if (out->length && text[1] && !isspace((unsigned char)text[1]))
			strbuf_putc(out, ' ');
}

static void draw_mark(struct output_marks *marks, const struct slice *mark)
{
	const struct clause_record *record = &marks->record;
	struct canvas *canvas = marks->canvas;
	struct track own = { MACHINE_PID, OUTPUT_TID };
	bool is_builtin = probe_is_builtin(record->probe);
	struct owner *thread = is_builtin ? NULL : canvas_thread(canvas, record->tid);
	struct owner *cpu = is_builtin ? NULL : canvas_cpu(canvas, record->cpu);

	if (thread || cpu) {
		canvas_mark(canvas, thread ?: cpu, thread ? LANE_SLICES : LANE_EVENTS, mark);
		return;
	}
	if (!marks->has_own_track)
		trace_name_track(&canvas->events, own, "BEGIN, END and ticks", -1);
	marks->has_own_track = true;
	trace_instant(&canvas->events, own, mark);
}

/* A clause with no actions is marked by its probe's name. */
static void end_record(struct printer *printer)
{
	struct output_marks *marks = marks_of(printer);
	const struct probe *probe = marks->record.probe;
	autofree char *probe_name = xasprintf("%s:%s:%s:%s", probe->provider, probe->module,
					      probe->function, probe->name);
	STRBUF(name);
	STRBUF(arguments);

	squeeze(&name, strbuf_text(&marks->renderer.out));
	if (!marks->has_items && !probe_is_builtin(probe))
		strbuf_puts(&name, probe_name);
	strbuf_puts(&arguments, "\"probe\":");
	json_add_text(&arguments, probe_name, strlen(probe_name));
	if (name.length)
		draw_mark(marks, &(struct slice){ "output", name.bytes, marks->record.timestamp,
						  .arguments = arguments.bytes });
	marks->wrapper.next->end_record(marks->wrapper.next);
}

static void free_printer(struct printer *printer)
{
	struct output_marks *marks = marks_of(printer);

	marks->wrapper.next->free(marks->wrapper.next);
	strbuf_free(&marks->renderer.out);
	free(marks);
}

struct printer *output_marks_create(struct canvas *canvas, const struct options *options,
				    struct host *host, struct printer *next)
{
	struct output_marks *marks = xmalloc(sizeof(*marks));
	struct printer *printer = &marks->wrapper.printer;

	*marks = (struct output_marks){ wrapper_around(next), canvas,
					.renderer = { .host = host, .options = options } };
	printer->advance = advance;
	printer->progress = next->progress ? pass_progress : NULL;
	printer->begin_record = begin_record;
	printer->item = add_item;
	printer->end_record = end_record;
	printer->free = free_printer;
	return printer;
}
