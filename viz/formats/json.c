/* json.c - one JSON object a line. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "dcore/base/decimal.h"
#include "dcore/base/text.h"
#include "dcore/output/layout.h"
#include "viz/formats/formats.h"
#include "viz/text/json_text.h"
#include "viz/text/label.h"
#include "viz/wrapper.h"

struct json_printer {
	struct wrapper wrapper;
	struct renderer renderer;
	struct clause_record record;
	struct strbuf actions; /* of the record so far, each after a comma */
	struct strbuf fields;  /* likewise */
	bool is_announced;     /* whether the record has had a line */
	struct strbuf line;
};

static struct json_printer *json_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct json_printer, wrapper.printer);
}

static void add_string(struct strbuf *out, const char *before, const char *text)
{
	strbuf_puts(out, before);
	if (text)
		json_add_text(out, text, strlen(text));
	else
		strbuf_puts(out, "null");
}

static void add_number(struct strbuf *out, const char *before, int64_t number)
{
	strbuf_puts(out, before);
	decimal_add(out, number, true, 0);
}

static void add_frame(struct strbuf *out, struct host *host, const struct datum *datum,
		      size_t frame)
{
	STRBUF(name);

	datum_spell_frame(&name, host, datum, frame);
	add_string(out, frame ? "," : "", strbuf_text(&name));
}

static void add_datum(struct strbuf *out, struct host *host, const struct datum *datum)
{
	if (type_is_scalar(datum->type)) {
		decimal_add(out, datum->integer, datum->type->is_signed, 0);
	} else if (datum_is_text(datum)) {
		json_add_text(out, datum->text, strnlen(datum->text, datum->size));
	} else if (type_is_stack(datum->type)) {
		strbuf_putc(out, '[');
		for (size_t i = 0; i < datum->stack->depth; i++)
			add_frame(out, host, datum, i);
		strbuf_putc(out, ']');
	} else if (datum->type->kind == TYPE_SYMBOL) {
		add_frame(out, host, datum, 0);
	} else {
		strbuf_putc(out, '"');
		label_datum(out, host, datum);
		strbuf_putc(out, '"');
	}
}

static void add_data(struct strbuf *out, struct host *host, const struct datum *data, size_t count)
{
	strbuf_putc(out, '[');
	for (size_t i = 0; i < count; i++) {
		strbuf_puts(out, i ? "," : "");
		add_datum(out, host, &data[i]);
	}
	strbuf_putc(out, ']');
}

static struct strbuf *begin_line(struct json_printer *json, const char *type)
{
	add_string(&json->line, "{\"type\":", type);
	return &json->line;
}

static void write_part(struct json_printer *json)
{
	text_printer_write(json->wrapper.next, &json->line);
	strbuf_truncate(&json->line, 0);
}

static void end_line(struct json_printer *json)
{
	strbuf_puts(&json->line, "}\n");
	write_part(json);
}

/* A capture may have only a stand-in for it. */
static void add_fact(struct json_printer *json, const char *name, enum fact fact, int64_t value)
{
	if (json->renderer.host->lacks[fact])
		strbuf_printf(&json->line, ",\"%s\":null", name);
	else
		strbuf_printf(&json->line, ",\"%s\":%" PRId64, name, value);
}

static void add_record(struct json_printer *json, const struct clause_record *record)
{
	struct strbuf *out = &json->line;

	add_fact(json, "timestamp", FACT_TIMESTAMP, (int64_t)record->timestamp);
	add_fact(json, "cpu", FACT_CPU, record->cpu);
	add_fact(json, "tid", FACT_TID, record->tid);
	strbuf_printf(out, ",\"epid\":%" PRIu32 ",\"probe\":{\"id\":%" PRIu32, record->epid,
		      record->probe->id);
	add_string(out, ",\"provider\":", record->probe->provider);
	add_string(out, ",\"module\":", record->probe->module);
	add_string(out, ",\"function\":", record->probe->function);
	add_string(out, ",\"name\":", record->probe->name);
	strbuf_putc(out, '}');
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	json_of(printer)->record = *record;
	json_of(printer)->is_announced = false;
}

/* Prints the actions so far. What cannot wait for the record's end calls it first. */
static void print_firing(struct printer *printer)
{
	struct json_printer *json = json_of(printer);
	size_t length = json->actions.length;

	if (!json->record.probe || (!length && json->is_announced))
		return;

	struct strbuf *out = begin_line(json, "firing");

	add_record(json, &json->record);
	strbuf_printf(out, ",\"actions\":[%s]", strbuf_text(&json->actions) + !!length);
	if (json->fields.length)
		strbuf_printf(out, ",\"fields\":{%s}", strbuf_text(&json->fields) + 1);
	end_line(json);
	strbuf_truncate(&json->fields, 0);
	strbuf_truncate(&json->actions, 0);
	json->is_announced = true;
}

static void add_buckets(struct strbuf *out, const struct snapshot_column *column,
			const int64_t *buckets)
{
	const char *separator = "";

	strbuf_puts(out, ",\"buckets\":[");
	for (size_t i = 0; i < column->histogram->bucket_count; i++) {
		if (!buckets[i])
			continue;
		strbuf_puts(out, separator);
		add_number(out, "{\"min\":", histogram_lowest(column->histogram, i));
		add_number(out, ",\"max\":", histogram_highest(column->histogram, i));
		add_number(out, ",\"count\":", snapshot_normalized(column, buckets[i]));
		strbuf_putc(out, '}');
		separator = ",";
	}
	strbuf_putc(out, ']');
}

static void print_column(struct json_printer *json, const struct aggregation_snapshot *snapshot,
			 size_t index)
{
	const struct snapshot_column *column = &snapshot->columns[index];
	struct strbuf *out = begin_line(json, "aggregation");

	if (json->record.probe)
		add_fact(json, "timestamp", FACT_TIMESTAMP, (int64_t)json->record.timestamp);
	add_string(out, ",\"name\":", column->aggregation->name);
	add_string(out, ",\"function\":", aggregating_function_name(column->aggregation->function));
	if (column->is_incomplete)
		strbuf_puts(out, ",\"incomplete\":true");
	strbuf_puts(out, ",\"key_names\":[");
	for (size_t i = 0; i < snapshot->key_count; i++)
		add_string(out, i ? "," : "", column->aggregation->key_names[i]);
	strbuf_puts(out, "],\"rows\":[");
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct snapshot_row *row = snapshot_row(snapshot, i);
		const struct snapshot_cell *cell = &row->cells[index];

		strbuf_puts(out, i ? ",{\"keys\":" : "{\"keys\":");
		add_data(out, json->renderer.host, row->keys, snapshot->key_count);
		if (cell->buckets)
			add_buckets(out, column, cell->buckets);
		else
			add_number(out, ",\"value\":", snapshot_normalized(column, cell->value));
		strbuf_putc(out, '}');
		if (out->length >= ROW_BATCH_SIZE)
			write_part(json);
	}
	strbuf_putc(out, ']');
	end_line(json);
}

static void print_snapshot(struct json_printer *json, const struct aggregation_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->column_count; i++)
		print_column(json, snapshot, i);
}

/* Of a variable, a member or an element: `path` for self->path[fd]. Other source text has none. */
static bool find_last_name(const char *source, struct strbuf *name)
{
	int depth = 0;

	for (const char *at = source; *at; at++) {
		depth += *at == '[';
		if (depth) {
			depth -= *at == ']';
		} else if (*at == '.' || text_starts_with(at, "->")) {
			at += *at == '-';
			strbuf_truncate(name, 0);
		} else if (*at == '_' || (name->length ? isalnum : isalpha)((unsigned char)*at)) {
			strbuf_putc(name, *at);
		} else {
			return false;
		}
	}
	return name->length;
}

/* The first value of a name counts. Inside a string, the label's quotes would be escaped. */
static void add_field(struct json_printer *json, const struct datum *value)
{
	STRBUF(name);

	if (!value->name || !find_last_name(value->name, &name))
		return;

	autofree char *label = xasprintf(",\"%s\":", strbuf_text(&name));

	if (strstr(strbuf_text(&json->fields), label))
		return;
	strbuf_puts(&json->fields, label);
	add_datum(&json->fields, json->renderer.host, value);
}

static void add_action(struct json_printer *json, const struct item *item)
{
	static const char *const names[] = {
		[ITEM_TRACE] = "trace",
		[ITEM_PRINTF] = "printf",
		[ITEM_PRINT] = "print",
		[ITEM_MEMORY] = "tracemem",
	};
	struct strbuf *out = &json->actions, *text = &json->renderer.out;

	add_string(out, ",{\"action\":", names[item->kind]);
	strbuf_truncate(text, 0);
	if (item->kind == ITEM_PRINTF) {
		render_format(&json->renderer, item->format, item->values);
		strbuf_puts(out, ",\"values\":");
		add_data(out, json->renderer.host, item->values, item->value_count);
		for (size_t i = 0; i < item->value_count; i++)
			add_field(json, &item->values[i]);
	} else {
		strbuf_puts(out, ",\"value\":");
		add_datum(out, json->renderer.host, item->values);
	}
	if (item->kind == ITEM_PRINT)
		layout_print(&json->renderer, item->values,
			     item->value_count > 1 ? item->values + 1 : NULL);
	if (item->kind == ITEM_PRINT || item->kind == ITEM_PRINTF) {
		strbuf_puts(out, ",\"text\":");
		json_add_text(out, text->bytes, text->length);
	}
	strbuf_putc(out, '}');
}

static void print_item(struct printer *printer, const struct item *item)
{
	if (item->kind != ITEM_PRINTA) {
		add_action(json_of(printer), item);
		return;
	}
	print_firing(printer);
	print_snapshot(json_of(printer), item->snapshot);
}

static void end_record(struct printer *printer)
{
	print_firing(printer);
	json_of(printer)->record.probe = NULL;
}

static void print_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		print_snapshot(json_of(printer), snapshots[i]);
}

static void print_error(struct printer *printer, const struct clause_error *error)
{
	struct json_printer *json = json_of(printer);
	struct strbuf *out = begin_line(json, "error");

	add_record(json, error->record);
	add_string(out, ",\"message\":", error->message);
	add_string(out, ",\"file\":", error->loc.file);
	strbuf_printf(out, ",\"line\":%d,\"action\":%u", error->loc.line, error->action);
	if (error->repeats)
		strbuf_printf(out, ",\"count\":%" PRIu64, error->repeats);
	end_line(json);
	json->wrapper.next->error(json->wrapper.next, error);
}

static void print_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
			const char *advice)
{
	static const char *const kinds[] = {
		[DROP_RECORD] = "record",
		[DROP_AGGREGATION] = "aggregation",
		[DROP_DYNAMIC_VARIABLE] = "variable",
		[DROP_STATEMENT] = "statement",
		[DROP_SPECULATIVE] = "speculative",
		[DROP_SPECULATION_UNAVAILABLE] = "speculation",
	};
	struct json_printer *json = json_of(printer);
	struct strbuf *out = begin_line(json, "drops");

	add_string(out, ",\"kind\":", kinds[kind]);
	strbuf_printf(out, ",\"count\":%" PRIu64, count);
	if (cpu >= 0)
		strbuf_printf(out, ",\"cpu\":%d", cpu);
	end_line(json);
	json->wrapper.next->drops(json->wrapper.next, kind, cpu, count, advice);
}

static void print_notice(struct printer *printer, const char *text)
{
	struct json_printer *json = json_of(printer);

	add_string(begin_line(json, "notice"), ",\"message\":", text);
	end_line(json);
	json->wrapper.next->notice(json->wrapper.next, text);
}

static int reopen(struct printer *printer, const char *path, struct diag *diag)
{
	struct json_printer *json = json_of(printer);

	if (json->actions.length)
		print_firing(printer);
	return json->wrapper.next->reopen(json->wrapper.next, path, diag);
}

static void truncate_output(struct printer *printer)
{
	struct json_printer *json = json_of(printer);

	if (json->actions.length)
		print_firing(printer);
	json->wrapper.next->truncate(json->wrapper.next);
}

static void free_printer(struct printer *printer)
{
	struct json_printer *json = json_of(printer);

	json->wrapper.next->free(json->wrapper.next);
	strbuf_free(&json->renderer.out);
	strbuf_free(&json->actions);
	strbuf_free(&json->fields);
	strbuf_free(&json->line);
	free(json);
}

struct printer *json_printer_create(const struct options *options, struct host *host,
				    struct printer *text)
{
	struct json_printer *json = xmalloc(sizeof(*json));
	struct printer *printer = &json->wrapper.printer;

	*json = (struct json_printer){ wrapper_around(text),
				       .renderer = { .host = host, .options = options } };
	printer->begin_record = begin_record;
	printer->item = print_item;
	printer->end_record = end_record;
	printer->summary = print_summary;
	printer->error = print_error;
	printer->drops = print_drops;
	printer->notice = print_notice;
	printer->reopen = reopen;
	printer->truncate = truncate_output;
	printer->free = free_printer;
	return printer;
}
