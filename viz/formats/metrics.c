/* metrics.c - aggregations in the text that Prometheus and node_exporter read. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "dcore/base/text.h"
#include "viz/file.h"
#include "viz/formats/formats.h"
#include "viz/human.h"
#include "viz/label.h"

#define PREFIX "dtracefs_"
#define DROPS PREFIX "tracer_drops"
#define ERRORS PREFIX "tracer_errors"

/* One aggregation's metrics. */
struct family {
	const char *name; /* without a suffix such as _total */
	const char **labels;
	bool has_fallen; /* which no counter may do */
};

struct metrics_view {
	struct view view;
	const char *path;
	FILE *out;
	bool is_replay;
	struct arena arena;
	struct family *families;
};

static struct metrics_view *metrics_of(struct view *view)
{
	return CONTAINER_OF(view, struct metrics_view, view);
}

/* The words of a D expression, in snake case. */
static void add_words(struct strbuf *name, const char *text)
{
	bool starts_word = !text_ends_with(strbuf_text(name), "_");

	for (const char *at = text; *at; at++) {
		if (!isascii(*at) || !isalnum(*at)) {
			starts_word = true;
			continue;
		}
		starts_word |= at > text && isascii(at[-1]) && islower(at[-1]) && isupper(*at);
		if (starts_word && name->length && name->bytes[name->length - 1] != '_')
			strbuf_putc(name, '_');
		strbuf_putc(name, (char)tolower(*at));
		starts_word = false;
	}
}

/* Takes the name, with a number after it if it has been taken. */
static const char *claim(struct arena *arena, struct table *taken, const char *wanted)
{
	const char *name = arena_strdup(arena, wanted);
	bool is_new;

	for (unsigned number = 2; table_insert(taken, name, strlen(name), &is_new), !is_new;
	     number++)
		name = arena_printf(arena, "%s_%u", wanted, number);
	return name;
}

static const char **name_labels(struct arena *arena, const struct aggregation *aggregation)
{
	static const char *const reserved[] = { "le", "quantile", "job", "instance" };
	const char **labels = arena_array(arena, const char *, aggregation->key_count);
	struct table taken = TABLE_OF(char);

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		claim(arena, &taken, reserved[i]);
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const char *source = aggregation->key_names[i];
		STRBUF(name);

		if (*source != '"')
			add_words(&name, source);
		labels[i] = claim(arena, &taken, isalpha(*strbuf_text(&name)) ? name.bytes : "key");
	}
	table_free(&taken);
	return labels;
}

/* A name must not end as those of another kind of metric do. */
static void name_metric(struct strbuf *name, const struct series *series)
{
	static const char *const endings[] = { "_total", "_count", "_sum", "_bucket" };
	bool is_reserved = false;

	strbuf_puts(name, PREFIX);
	add_words(name, series->aggregation->name);
	if (name->length == strlen(PREFIX))
		strbuf_puts(name, series->aggregation->function == AGG_COUNT ? "events" : "value");
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		is_reserved |= text_ends_with(name->bytes, endings[i]);
	if (is_reserved)
		strbuf_puts(name, "_value");
}

static void name_families(struct metrics_view *metrics)
{
	const struct ledger *ledger = &metrics->view.ledger;
	struct arena *arena = &metrics->arena;
	struct table taken = TABLE_OF(char);

	claim(arena, &taken, DROPS);
	claim(arena, &taken, ERRORS);
	metrics->families = arena_array(arena, struct family, ledger->series.count);
	vec_each(series, &ledger->series) {
		STRBUF(name);

		name_metric(&name, series);
		metrics->families[series->aggregation->index] = (struct family){
			.name = claim(arena, &taken, name.bytes),
			.labels = name_labels(arena, series->aggregation),
		};
	}
	table_free(&taken);
}

static void add_escaped(struct strbuf *out, const char *label, const char *special)
{
	for (; *label; label++) {
		if (strchr(special, *label))
			strbuf_putc(out, '\\');
		strbuf_putc(out, *label == *FRAME_SEPARATOR ? ';' : *label);
	}
}

static void add_heading(struct strbuf *out, const char *name, const char *type, const char *help)
{
	const char *suffix = strcmp(type, "counter") ? "" : "_total";

	strbuf_printf(out, "# HELP %s%s ", name, suffix);
	add_escaped(out, help, "\\");
	strbuf_printf(out, "\n# TYPE %s%s %s\n", name, suffix, type);
}

/* `labels` are name="value" pairs, each after a comma. */
static void add_line(struct strbuf *out, const char *name, const char *suffix,
		     const struct strbuf *labels, int64_t value)
{
	strbuf_printf(out, "%s%s", name, suffix);
	if (labels->length)
		strbuf_printf(out, "{%s}", labels->bytes + 1);
	strbuf_printf(out, " %" PRId64 "\n", value);
}

/* Empty buckets too, since hosts can be added up only if they have the same ones. */
static void add_histogram(struct strbuf *out, const char *name, struct strbuf *labels,
			  const struct histogram *histogram, const struct row *row)
{
	autofree int64_t *buckets = xcalloc(histogram->bucket_count, sizeof(*buckets));
	bool is_linear = histogram->aggregation->function == AGG_LQUANTIZE;
	size_t own_length = labels->length;
	int64_t reached = 0;

	row_add_buckets(row, ALL_FRAMES, buckets);
	for (size_t i = 0; i < histogram->bucket_count; i++) {
		add_wrapping(&reached, buckets[i]);
		if (!is_linear && !reached && i < histogram->bucket_count / 2)
			continue;
		if (i + 1 < histogram->bucket_count)
			strbuf_printf(labels, ",le=\"%" PRId64 "\"",
				      histogram_highest(histogram, i));
		else
			strbuf_puts(labels, ",le=\"+Inf\"");
		add_line(out, name, "_bucket", labels, reached);
		strbuf_truncate(labels, own_length);
	}
	add_line(out, name, "_count", labels, reached);
}

static void add_family(struct strbuf *out, const struct family *family, const struct series *series)
{
	autofree char *help = human_aggregation(series->aggregation);
	bool is_histogram = aggregation_is_distribution(series->aggregation);
	bool is_counter = series_adds_up(series) && !family->has_fallen;

	add_heading(out, family->name,
		    is_histogram ? "histogram"
		    : is_counter ? "counter"
				 : "gauge",
		    help);
	vec_each(row, &series->rows) {
		STRBUF(labels);
		int64_t value;

		for (size_t i = 0; i < series->aggregation->key_count; i++) {
			strbuf_printf(&labels, ",%s=\"", family->labels[i]);
			add_escaped(&labels, (*row)->keys[i], "\\\"");
			strbuf_putc(&labels, '"');
		}
		if (is_histogram)
			add_histogram(out, family->name, &labels, series->column.histogram, *row);
		else if (row_value(series, *row, ALL_FRAMES, &value))
			add_line(out, family->name, is_counter ? "_total" : "", &labels, value);
	}
}

static void add_own_counter(struct strbuf *out, const char *name, const char *help, uint64_t value)
{
	add_heading(out, name, "counter", help);
	add_line(out, name, "_total", &(struct strbuf){ 0 }, (int64_t)value);
}

static void add_metrics(struct strbuf *out, const struct metrics_view *metrics)
{
	const struct ledger *ledger = &metrics->view.ledger;

	vec_each(series, &ledger->series)
		add_family(out, &metrics->families[series->aggregation->index], series);
	add_own_counter(out, DROPS,
			"Events that were lost, and are missing from the other metrics.",
			ledger_activity(ledger, ACTIVITY_DROPS, ALL_FRAMES));
	add_own_counter(out, ERRORS, "Clauses that ended in an error.",
			ledger_activity(ledger, ACTIVITY_ERRORS, ALL_FRAMES));
	strbuf_puts(out, "# EOF\n");
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	struct metrics_view *metrics = metrics_of(view);
	bool is_periodic = metrics->path && !metrics->is_replay;
	STRBUF(text);

	for (size_t i = 0; i < sample->gains.count; i++) {
		const struct aggregation_snapshot *snapshot = sample->gains.items[i].snapshot;

		for (size_t row = 0; row < snapshot->row_count; row++)
			metrics->families[i].has_fallen |= snapshot->rows[row].cells->value < 0;
	}
	if (!sample->is_last && !(is_periodic && (!sample->to || view_frame_is_over(view, sample))))
		return 0;
	add_metrics(&text, metrics);
	return metrics->path ? file_replace(metrics->path, &text, diag)
			     : file_append(metrics->out, &text, diag);
}

static void close_view(struct view *view)
{
	arena_free(&metrics_of(view)->arena);
}

struct view *metrics_view_create(const struct subject *subject, const char *path, FILE *out)
{
	struct metrics_view *metrics =
		view_create(sizeof(*metrics), subject, (struct pace){ .period = 5 * SECOND });

	metrics->view.update = update;
	metrics->view.close = close_view;
	metrics->path = path;
	metrics->out = out;
	metrics->is_replay = subject->is_replay;
	name_families(metrics);
	return &metrics->view;
}
