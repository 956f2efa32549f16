/* csv.c - firings and aggregations as tables. A heading is printed whenever the columns change. */
#include <string.h>

#include "dcore/base/decimal.h"
#include "dcore/format/conversion.h"
#include "dcore/output/layout.h"
#include "dcore/output/percentiles.h"
#include "dcore/probe/builtin.h"
#include "viz/formats/formats.h"
#include "viz/text/cell.h"
#include "viz/text/label.h"
#include "viz/wrapper.h"

struct line {
	struct strbuf names; /* of its columns, each before a NUL */
	struct strbuf cells; /* each after a comma */
};

struct csv_printer {
	struct wrapper wrapper;
	struct renderer renderer;
	FILE *aside;
	struct clause_record record;
	bool has_items;
	struct line line;
	struct strbuf names;	   /* of the table that the output is in; empty before the first */
	struct strbuf label, text; /* reused for each cell and each line */
};

static struct csv_printer *csv_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct csv_printer, wrapper.printer);
}

static void add_text(struct strbuf *out, const char *text, size_t length)
{
	STRBUF(label);

	label_text(&label, text, length);
	cell_add_label(out, strbuf_text(&label));
}

/* Returns where its value goes. */
static struct strbuf *add_column(struct line *line, const char *name)
{
	strbuf_add(&line->names, name, strlen(name) + 1);
	strbuf_putc(&line->cells, ',');
	return &line->cells;
}

static void add_number(struct line *line, const char *name, int64_t number)
{
	decimal_add(add_column(line, name), number, true, 0);
}

/* The cell is empty if the capture has only a stand-in for it. */
static void add_fact(struct csv_printer *csv, const char *name, enum fact fact, int64_t value)
{
	if (csv->renderer.host->lacks[fact])
		add_column(&csv->line, name);
	else
		add_number(&csv->line, name, value);
}

static void add_datum(struct csv_printer *csv, const char *name, const struct datum *datum)
{
	struct strbuf *out = add_column(&csv->line, name ?: "value");
	struct strbuf *label = &csv->label;

	if (type_is_scalar(datum->type)) {
		label_datum(out, csv->renderer.host, datum);
		return;
	}
	strbuf_truncate(label, 0);
	label_datum(label, csv->renderer.host, datum);
	cell_add_label(out, strbuf_text(label));
}

static void add_heading_if_new(struct csv_printer *csv)
{
	const struct strbuf *names = &csv->line.names;

	if (names->length == csv->names.length &&
	    !memcmp(names->bytes, csv->names.bytes, names->length))
		return;
	strbuf_puts(&csv->text, csv->names.length ? "\n" : "");
	for (size_t at = 0; at < names->length;) {
		size_t length = strlen(names->bytes + at);

		add_text(&csv->text, names->bytes + at, length);
		at += length + 1;
		strbuf_putc(&csv->text, at < names->length ? ',' : '\n');
	}
	strbuf_truncate(&csv->names, 0);
	strbuf_add(&csv->names, names->bytes, names->length);
}

static void print_line(struct csv_printer *csv)
{
	struct line *line = &csv->line;

	add_heading_if_new(csv);
	strbuf_puts(&csv->text, line->cells.bytes + 1);
	strbuf_putc(&csv->text, '\n');
	text_printer_write(csv->wrapper.next, &csv->text);
	strbuf_truncate(&csv->text, 0);
	strbuf_truncate(&line->names, 0);
	strbuf_truncate(&line->cells, 0);
}

static void begin_firing(struct csv_printer *csv)
{
	const struct probe *probe = csv->record.probe;

	if (csv->line.cells.length)
		return;

	autofree char *name = xasprintf("%s:%s:%s:%s", probe->provider, probe->module,
					probe->function, probe->name);

	add_fact(csv, "timestamp", FACT_TIMESTAMP, (int64_t)csv->record.timestamp);
	add_fact(csv, "cpu", FACT_CPU, csv->record.cpu);
	add_fact(csv, "tid", FACT_TID, csv->record.tid);
	add_text(add_column(&csv->line, "probe"), name, strlen(name));
}

/* What cannot wait for the record's end calls it too. */
static void end_firing(struct csv_printer *csv)
{
	if (csv->line.cells.length)
		print_line(csv);
}

static void add_converted(struct csv_printer *csv, struct conversion conversion,
			  const struct datum *value)
{
	struct strbuf *text = &csv->renderer.out;

	if (conversion.class == CONVERTS_INTEGER || conversion.class == CONVERTS_STACK) {
		add_datum(csv, value->name, value);
		return;
	}

	struct strbuf *out = add_column(&csv->line, value->name ?: "value");

	conversion.prefix = "";
	conversion.width = conversion.precision = 0;
	strbuf_truncate(text, 0);
	render_format(&csv->renderer, &(struct format){ &conversion, 1, .suffix = "" }, value);
	if (conversion.class == CONVERTS_FLOAT)
		strbuf_puts(out, strbuf_text(text));
	else
		add_text(out, strbuf_text(text), text->length);
}

static void add_printf(struct csv_printer *csv, const struct item *item)
{
	const struct format *format = item->format;
	const struct datum *value = item->values;
	size_t length = strlen(format->suffix);

	for (size_t i = 0; i < format->count; i++) {
		value += format->conversions[i].width == FIELD_FROM_ARGUMENT;
		value += format->conversions[i].precision == FIELD_FROM_ARGUMENT;
		add_converted(csv, format->conversions[i], value++);
	}
	while (length && format->suffix[length - 1] == '\n')
		length--;
	if (!format->count && length)
		add_text(add_column(&csv->line, "text"), format->suffix, length);
}

/* A greeting or the heading of a text table. */
static bool is_decoration(const struct csv_printer *csv, const struct item *item)
{
	if (item->kind != ITEM_PRINTF || !probe_is_builtin_or_tick(csv->record.probe))
		return false;
	for (size_t i = 0; i < item->value_count; i++)
		if (!item->values[i].is_own)
			return false;
	return true;
}

static void print_aside(struct csv_printer *csv, const struct item *item)
{
	strbuf_truncate(&csv->renderer.out, 0);
	render_format(&csv->renderer, item->format, item->values);
	fputs(strbuf_text(&csv->renderer.out), csv->aside);
}

static const char *name_of(const struct snapshot_column *column)
{
	const struct aggregation *aggregation = column->aggregation;

	return *aggregation->name ? aggregation->name
				  : aggregating_function_name(aggregation->function);
}

static void begin_row(struct csv_printer *csv, const struct aggregation_snapshot *snapshot,
		      const struct snapshot_row *row)
{
	if (csv->record.probe)
		add_fact(csv, "timestamp", FACT_TIMESTAMP, (int64_t)csv->record.timestamp);
	for (size_t i = 0; i < snapshot->key_count; i++)
		add_datum(csv, snapshot->columns->aggregation->key_names[i], &row->keys[i]);
}

static void end_row(struct csv_printer *csv, bool is_incomplete)
{
	add_number(&csv->line, "incomplete", is_incomplete);
	print_line(csv);
}

/* As add_column(), for one such as p99_max. */
static struct strbuf *add_bound(struct line *line, const struct percentile *percentile,
				const char *suffix)
{
	strbuf_puts(&line->names, percentile->name);
	return add_column(line, suffix);
}

static void add_percentiles(struct csv_printer *csv, const struct snapshot_column *column,
			    const int64_t *buckets)
{
	const struct histogram *histogram = column->histogram;
	struct percentile chosen[MOST_PERCENTILES];
	size_t count = percentiles_chosen(csv->renderer.options, chosen), bucket;
	int64_t total = 0;

	for (size_t i = 0; i < histogram->bucket_count; i++)
		add_wrapping(&total, buckets[i]);
	add_number(&csv->line, name_of(column), snapshot_normalized(column, total));
	for (size_t i = 0; i < count; i++) {
		bool is_known = percentile_bucket(histogram, buckets, chosen[i].rank, &bucket);
		struct strbuf *cell = add_bound(&csv->line, &chosen[i], "_min");

		if (is_known)
			decimal_add(cell, histogram_lowest(histogram, bucket), true, 0);
		cell = add_bound(&csv->line, &chosen[i], "_max");
		if (is_known)
			decimal_add(cell, histogram_highest(histogram, bucket), true, 0);
	}
}

static bool has_row_for_each_bucket(const struct csv_printer *csv,
				    const struct snapshot_column *column)
{
	return column->histogram->bucket_count && !csv->renderer.options->percentiles;
}

/* The columns that have one row for each key. */
static void print_joined(struct csv_printer *csv, const struct aggregation_snapshot *snapshot,
			 const struct snapshot_row *row)
{
	bool has_values = false, is_incomplete = false;

	for (size_t i = 0; i < snapshot->column_count; i++) {
		const struct snapshot_column *column = &snapshot->columns[i];

		if (has_row_for_each_bucket(csv, column))
			continue;
		if (!has_values)
			begin_row(csv, snapshot, row);
		has_values = true;
		is_incomplete |= column->is_incomplete;
		if (row->cells[i].buckets)
			add_percentiles(csv, column, row->cells[i].buckets);
		else
			add_number(&csv->line, name_of(column),
				   snapshot_normalized(column, row->cells[i].value));
	}
	if (has_values)
		end_row(csv, is_incomplete);
}

static void print_buckets(struct csv_printer *csv, const struct aggregation_snapshot *snapshot,
			  const struct snapshot_row *row, size_t index)
{
	const struct snapshot_column *column = &snapshot->columns[index];
	const int64_t *buckets = row->cells[index].buckets;

	for (size_t i = 0; i < column->histogram->bucket_count; i++) {
		if (!buckets[i])
			continue;
		begin_row(csv, snapshot, row);
		add_number(&csv->line, "min", histogram_lowest(column->histogram, i));
		add_number(&csv->line, "max", histogram_highest(column->histogram, i));
		add_number(&csv->line, name_of(column), snapshot_normalized(column, buckets[i]));
		end_row(csv, column->is_incomplete);
	}
}

static void print_snapshot(struct csv_printer *csv, const struct aggregation_snapshot *snapshot)
{
	for (size_t row = 0; row < snapshot->row_count; row++)
		print_joined(csv, snapshot, snapshot_row(snapshot, row));
	for (size_t i = 0; i < snapshot->column_count; i++) {
		const struct snapshot_column *column = &snapshot->columns[i];

		for (size_t row = 0;
		     has_row_for_each_bucket(csv, column) && row < snapshot->row_count; row++)
			print_buckets(csv, snapshot, snapshot_row(snapshot, row), i);
		/* No row is there to carry the mark. */
		if (column->is_incomplete && !snapshot->row_count) {
			autofree char *text =
				xasprintf("@%s is " INCOMPLETE, column->aggregation->name);

			csv->wrapper.next->notice(csv->wrapper.next, text);
		}
	}
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	csv_of(printer)->record = *record;
	csv_of(printer)->has_items = false;
}

static void print_item(struct printer *printer, const struct item *item)
{
	struct csv_printer *csv = csv_of(printer);

	csv->has_items = true;
	if (item->kind == ITEM_PRINTA) {
		end_firing(csv);
		print_snapshot(csv, item->snapshot);
	} else if (is_decoration(csv, item)) {
		print_aside(csv, item);
	} else {
		begin_firing(csv);
		if (item->kind == ITEM_PRINTF)
			add_printf(csv, item);
		else
			add_datum(csv, item->values->name, item->values);
	}
}

/* A clause with no actions gives the columns that every firing has, unless it is only an exit(). */
static void end_record(struct printer *printer)
{
	struct csv_printer *csv = csv_of(printer);

	if (!csv->has_items && !probe_is_builtin_or_tick(csv->record.probe))
		begin_firing(csv);
	end_firing(csv);
	csv->record.probe = NULL;
}

static void print_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		print_snapshot(csv_of(printer), snapshots[i]);
}

static int reopen(struct printer *printer, const char *path, struct diag *diag)
{
	struct csv_printer *csv = csv_of(printer);

	end_firing(csv);
	strbuf_truncate(&csv->names, 0);
	return csv->wrapper.next->reopen(csv->wrapper.next, path, diag);
}

static void truncate_output(struct printer *printer)
{
	struct csv_printer *csv = csv_of(printer);

	end_firing(csv);
	strbuf_truncate(&csv->names, 0);
	csv->wrapper.next->truncate(csv->wrapper.next);
}

static void free_printer(struct printer *printer)
{
	struct csv_printer *csv = csv_of(printer);

	csv->wrapper.next->free(csv->wrapper.next);
	strbuf_free(&csv->renderer.out);
	strbuf_free(&csv->line.names);
	strbuf_free(&csv->line.cells);
	strbuf_free(&csv->names);
	strbuf_free(&csv->label);
	strbuf_free(&csv->text);
	free(csv);
}

struct printer *csv_printer_create(const struct options *options, struct host *host,
				   struct printer *text, FILE *aside)
{
	struct csv_printer *csv = xmalloc(sizeof(*csv));
	struct printer *printer = &csv->wrapper.printer;

	*csv = (struct csv_printer){ wrapper_around(text),
				     .renderer = { .host = host, .options = options },
				     .aside = aside };
	printer->begin_record = begin_record;
	printer->item = print_item;
	printer->end_record = end_record;
	printer->summary = print_summary;
	printer->reopen = reopen;
	printer->truncate = truncate_output;
	printer->free = free_printer;
	return printer;
}
