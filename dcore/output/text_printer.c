/* text_printer.c - the printer whose output is dtrace(1)'s. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "dcore/base/table.h"
#include "dcore/base/text.h"
#include "dcore/output/layout.h"
#include "dcore/output/printer.h"
#include "dcore/output/stream.h"

enum {
	PROBE_WIDTH = 32,
	FLOW_WIDTH = 41,
	FLOW_STEP = 2,
	DEEPEST_FLOW = 512, /* calls that never return would otherwise indent without end */
};

struct text_printer {
	struct printer printer;
	struct renderer renderer; /* holds the text until it is written */
	FILE *out, *first_out, *messages;
	const volatile sig_atomic_t *interrupted;
	int write_error; /* the first errno */
	bool has_heading, is_in_mid_line;
	struct table flow_depths; /* by thread; absent at depth 0 */
	struct clause_record last;
};

static struct text_printer *text_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct text_printer, printer);
}

static void note_failure(struct text_printer *text, bool failed)
{
	if (failed && !text->write_error)
		text->write_error = errno;
}

static void write_text(struct text_printer *text)
{
	struct strbuf *out = &text->renderer.out;

	note_failure(text, fwrite(strbuf_text(out), 1, out->length, text->out) < out->length);
	if (out->length)
		text->is_in_mid_line = out->bytes[out->length - 1] != '\n';
	strbuf_truncate(out, 0);
}

static void flush_text(struct text_printer *text)
{
	write_text(text);
	note_failure(text, fflush(text->out) != 0);
}

static void use_output(struct text_printer *text, FILE *out)
{
	if (text->out && text->out != text->first_out)
		note_failure(text, fclose(text->out) != 0);
	text->out = out;
	text->renderer.add_traced = isatty(fileno(out)) ? render_for_terminal : NULL;
}

/* A probe's name may come from a recording or from a traced program. */
static void add_name_column(struct text_printer *text, const char *name, int width)
{
	render_text(&text->renderer,
		    &(struct datum){ &datum_text_type, .size = strlen(name) + 1, .text = name },
		    width);
	strbuf_putc(&text->renderer.out, ' ');
}

/* 1 for a call, -1 for a return. Of several clauses on one firing, only the first moves. */
static int flow_direction(const struct clause_record *record, const struct clause_record *last)
{
	if (record->probe == last->probe && record->epid > last->epid && record->tid == last->tid &&
	    record->timestamp == last->timestamp)
		return 0;
	return !strcmp(record->probe->name, "entry") - !strcmp(record->probe->name, "return");
}

/* Moves the thread in or out, and returns the depth of the record's own line. */
static int follow_flow(struct text_printer *text, const struct clause_record *record, int direction)
{
	int32_t thread = record->tid ?: ~record->cpu;
	int *depth = table_insert(&text->flow_depths, &thread, sizeof(thread), NULL);
	int before = *depth, after = MAX(0, MIN(before + direction, DEEPEST_FLOW));

	*depth = after;
	if (!after)
		table_remove(&text->flow_depths, depth);
	return direction < 0 ? after : before;
}

static void add_cpu_column(struct text_printer *text, const struct clause_record *record)
{
	if (text->renderer.host->lacks[FACT_CPU])
		strbuf_puts(&text->renderer.out, "  - ");
	else
		strbuf_printf(&text->renderer.out, "%3d ", record->cpu);
}

static void add_flow_columns(struct text_printer *text, const struct clause_record *record)
{
	static const char *const arrows[2][2] = { { "<-", "->" }, { "<=", "=>" } };
	const struct probe *probe = record->probe;
	int direction = flow_direction(record, &text->last);
	int indent = FLOW_STEP * follow_flow(text, record, direction);
	bool is_syscall = !strcmp(probe->provider, "syscall");
	autofree char *name =
		direction ? xasprintf("%*s %s %s", indent, "", arrows[is_syscall][direction > 0],
				      probe->function)
			  : xasprintf("%*s| %s:%s", indent, "", probe->function, probe->name);

	if (!text->has_heading)
		strbuf_printf(&text->renderer.out, "CPU %-*s\n", FLOW_WIDTH, "FUNCTION");
	add_cpu_column(text, record);
	add_name_column(text, name, -FLOW_WIDTH);
	text->last = *record;
}

static void add_probe_columns(struct text_printer *text, const struct clause_record *record)
{
	const struct probe *probe = record->probe;
	autofree char *name = xasprintf("%s:%s", probe->function, probe->name);

	if (!text->has_heading)
		strbuf_printf(&text->renderer.out, "CPU %6s %*s\n", "ID", PROBE_WIDTH,
			      "FUNCTION:NAME");
	add_cpu_column(text, record);
	strbuf_printf(&text->renderer.out, "%6" PRIu32 " ", probe->id);
	add_name_column(text, name, PROBE_WIDTH);
}

static void begin_record(struct printer *printer, const struct clause_record *record)
{
	struct text_printer *text = text_of(printer);
	const struct options *options = text->renderer.options;

	if (options->flowindent)
		add_flow_columns(text, record);
	else if (!options->quiet)
		add_probe_columns(text, record);
	text->has_heading |= options->flowindent || !options->quiet;
}

static void end_record(struct printer *printer)
{
	struct text_printer *text = text_of(printer);

	if (!text->renderer.options->quiet)
		strbuf_putc(&text->renderer.out, '\n');
	write_text(text);
}

/* Standard error has the counts, but it may not be kept with the totals. */
static void mark_if_incomplete(struct text_printer *text,
			       const struct aggregation_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->column_count; i++) {
		if (!snapshot->columns[i].is_incomplete)
			continue;
		write_text(text);
		strbuf_printf(&text->renderer.out, "%s# @%s is incomplete: firings were lost\n",
			      text->is_in_mid_line ? "\n" : "",
			      snapshot->columns[i].aggregation->name);
		write_text(text);
	}
}

static void write_if_full(struct text_printer *text)
{
	if (text->renderer.out.length >= ROW_BATCH_SIZE)
		write_text(text);
}

static void end_rows(struct text_printer *text, const struct aggregation_snapshot *snapshot)
{
	if (snapshot->row_count)
		write_text(text);
	mark_if_incomplete(text, snapshot);
}

static void print_table(struct text_printer *text, const struct aggregation_snapshot *snapshot)
{
	struct table_layout table;

	layout_begin_table(&text->renderer, &table, snapshot);
	for (size_t i = 0; i < snapshot->row_count; i++) {
		layout_table_row(&text->renderer, &table, snapshot_row(snapshot, i));
		write_if_full(text);
	}
	end_rows(text, snapshot);
}

static void print_aggregations(struct text_printer *text, const struct item *item)
{
	const struct aggregation_snapshot *snapshot = item->snapshot;
	struct formatted_layout layout;

	if (!item->format) {
		strbuf_putc(&text->renderer.out, '\n');
		print_table(text, snapshot);
		return;
	}
	layout_begin_formatted(&layout, item->format, snapshot);
	for (size_t i = 0; i < snapshot->row_count; i++) {
		layout_formatted_row(&text->renderer, &layout, snapshot_row(snapshot, i));
		write_if_full(text);
	}
	layout_end_formatted(&layout);
	end_rows(text, snapshot);
}

static void print_item(struct printer *printer, const struct item *item)
{
	struct renderer *renderer = &text_of(printer)->renderer;

	switch (item->kind) {
	case ITEM_TRACE:
		layout_trace(renderer, item->values);
		break;
	case ITEM_PRINTF:
		render_format(renderer, item->format, item->values);
		break;
	case ITEM_PRINT:
		layout_print(renderer, item->values,
			     item->value_count > 1 ? item->values + 1 : NULL);
		break;
	case ITEM_MEMORY:
		if (item->values->size)
			layout_memory(&renderer->out, item->values->bytes, item->values->size);
		break;
	case ITEM_PRINTA:
		print_aggregations(text_of(printer), item);
		break;
	}
}

static void print_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			  size_t count)
{
	struct text_printer *text = text_of(printer);

	strbuf_putc(&text->renderer.out, '\n');
	for (size_t i = 0; i < count; i++)
		print_table(text, snapshots[i]);
	write_text(text);
}

/* Results are flushed first, so that on a terminal a message comes where it happened. */
static void print_notice(struct printer *printer, const char *line)
{
	struct text_printer *text = text_of(printer);
	STRBUF(escaped);

	flush_text(text);
	text_escape(&escaped, line, strlen(line));
	fprintf(text->messages, "%s: %s\n", program_invocation_short_name, strbuf_text(&escaped));
}

static void print_error(struct printer *printer, const struct clause_error *error)
{
	const struct probe *probe = error->record->probe;
	STRBUF(line);

	if (error->repeats)
		strbuf_printf(&line, "%" PRIu64 " more, of which the last was: ", error->repeats);
	strbuf_printf(&line, "error on enabled probe ID %" PRIu32 " (ID %" PRIu32 ": %s:%s:%s:%s)",
		      error->record->epid, probe->id, probe->provider, probe->module,
		      probe->function, probe->name);
	strbuf_printf(&line, ": %s in ", error->message);
	if (error->action)
		strbuf_printf(&line, "action #%u", error->action);
	else
		strbuf_puts(&line, "predicate");
	if (error->loc.file)
		strbuf_printf(&line, " at %s:%d", error->loc.file, error->loc.line);
	print_notice(printer, strbuf_text(&line));
}

static void print_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
			const char *advice)
{
	static const char *const names[] = {
		[DROP_RECORD] = "drop",
		[DROP_AGGREGATION] = "aggregation drop",
		[DROP_DYNAMIC_VARIABLE] = "dynamic variable drop",
		[DROP_STATEMENT] = "skipped statement",
		[DROP_SPECULATIVE] = "speculative drop",
		[DROP_SPECULATION_UNAVAILABLE] = "failed speculation",
	};
	STRBUF(line);

	strbuf_printf(&line, "%" PRIu64 " %s%s", count, names[kind], count == 1 ? "" : "s");
	if (cpu >= 0)
		strbuf_printf(&line, " on CPU %d", cpu);
	if (advice)
		strbuf_printf(&line, " (%s)", advice);
	print_notice(printer, strbuf_text(&line));
}

static int reopen(struct printer *printer, const char *path, struct diag *diag)
{
	struct text_printer *text = text_of(printer);

	flush_text(text);
	/* The output timed out, and each firing that is left must not wait as long again. */
	if (text->write_error == EINTR)
		return 0;

	FILE *out = *path ? output_open(path, text->interrupted) : text->first_out;

	if (!out) {
		note_failure(text, errno == EINTR);
		return diag_errno(diag, "couldn't freopen() \"%s\"", path);
	}
	use_output(text, out);
	return 0;
}

static void truncate_output(struct printer *printer)
{
	struct text_printer *text = text_of(printer);

	flush_text(text);
	/* It fails on a terminal or a pipe, which have nothing to take back. */
	if (ftruncate(fileno(text->out), 0) == 0)
		rewind(text->out);
}

static int flush(struct printer *printer, struct diag *diag)
{
	struct text_printer *text = text_of(printer);

	flush_text(text);
	errno = text->write_error;
	return text->write_error ? diag_errno(diag, "cannot write the output") : 0;
}

static void free_printer(struct printer *printer)
{
	struct text_printer *text = text_of(printer);

	if (text->out != text->first_out)
		fclose(text->out);
	strbuf_free(&text->renderer.out);
	table_free(&text->flow_depths);
	free(text);
}

void text_printer_write(struct printer *printer, const struct strbuf *bytes)
{
	strbuf_add(&text_of(printer)->renderer.out, strbuf_text(bytes), bytes->length);
	write_text(text_of(printer));
}

struct printer *text_printer_create(const struct options *options, struct host *host, FILE *out,
				    FILE *messages, const volatile sig_atomic_t *interrupted)
{
	struct text_printer *text = xmalloc(sizeof(*text));

	*text = (struct text_printer){
		.printer = {
			.begin_record = begin_record,
			.item = print_item,
			.end_record = end_record,
			.summary = print_summary,
			.error = print_error,
			.drops = print_drops,
			.notice = print_notice,
			.reopen = reopen,
			.truncate = truncate_output,
			.flush = flush,
			.free = free_printer,
		},
		.renderer = { .host = host, .options = options },
		.first_out = out,
		.messages = messages,
		.interrupted = interrupted,
		.flow_depths = TABLE_OF(int),
	};
	use_output(text, out);
	tzset();
	return &text->printer;
}
