/*
 * metrics.c - aggregations as metrics, in one of two dialects.
 *
 * No text suits both: node_exporter and promtool want a counter's headings to name its samples,
 * _total included, and strict OpenMetrics wants them not to.
 */
#include <ctype.h>
#include <string.h>

#include "dcore/base/text.h"
#include "viz/file.h"
#include "viz/formats/formats.h"
#include "viz/text/human.h"
#include "viz/text/label.h"

#define PREFIX "dtracefs_"
#define DROPS PREFIX "tracer_drops"
#define ERRORS PREFIX "tracer_errors"
#define LACKING PREFIX "tracer_incomplete"

/* One aggregation's metrics. */
struct family {
	const char *name; /* without a suffix such as _total */
	const char **labels;
	int places;	 /* by which values are shifted, to be in seconds */
	int64_t *bounds; /* the greatest value in each bucket; NULL until it is needed */
};

struct metrics_view {
	struct view view;
	const struct subject *subject;
	const char *path;
	FILE *out;
	bool is_strict;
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
	static const char *const endings[] = { "_total", "_count", "_sum", "_bucket", "_created" };
	bool is_reserved = false;

	strbuf_puts(name, PREFIX);
	add_words(name, series->aggregation->name);
	if (aggregation_time_places(series->aggregation)) {
		strbuf_truncate(name, name->length - strlen("ns"));
		strbuf_puts(name, "seconds");
	}
	if (name->length == strlen(PREFIX))
		strbuf_puts(name, series->aggregation->function == AGG_COUNT ? "events" : "value");
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		is_reserved |= text_ends_with(name->bytes, endings[i]);
	if (is_reserved)
		strbuf_puts(name, "_value");
}

static void name_families(struct metrics_view *metrics)
{
	const struct history *history = &metrics->view.history;
	struct arena *arena = &metrics->arena;
	struct table taken = TABLE_OF(char);

	claim(arena, &taken, DROPS);
	claim(arena, &taken, ERRORS);
	claim(arena, &taken, LACKING);
	metrics->families = arena_array(arena, struct family, history->series.count);
	vec_each(series, &history->series) {
		STRBUF(name);

		name_metric(&name, series);
		metrics->families[series->aggregation->index] = (struct family){
			.name = claim(arena, &taken, name.bytes),
			.labels = name_labels(arena, series->aggregation),
			.places = aggregation_time_places(series->aggregation),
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

static void add_heading(struct strbuf *out, const struct metrics_view *metrics, const char *name,
			const char *type, const char *help)
{
	const char *suffix = !strcmp(type, "counter") && !metrics->is_strict ? "_total" : "";

	strbuf_printf(out, "# HELP %s%s ", name, suffix);
	add_escaped(out, help, metrics->is_strict ? "\\\"" : "\\");
	strbuf_printf(out, "\n# TYPE %s%s %s\n", name, suffix, type);
}

/* Labels are kept as name="value" pairs, each after a comma. */
static void add_label(struct strbuf *labels, const char *name, const char *value)
{
	strbuf_printf(labels, ",%s=\"", name);
	add_escaped(labels, value, "\\\"");
	strbuf_putc(labels, '"');
}

/* With every digit, and its point moved `places` to the left. */
static struct phrase long_decimal(struct int128 number, int places)
{
	struct int128 rest = int128_magnitude(number);
	char digits[48] = "", *end = digits + sizeof(digits) - 1, *first = end;

	for (int place = -places; !int128_is_zero(rest) || place <= 0; place++) {
		uint64_t digit;

		rest = int128_divide_unsigned(rest, 10, &digit);
		if (!place && first < end)
			*--first = '.';
		if (digit || first < end || !place)
			*--first = (char)('0' + digit);
	}
	return phrase_of("%s%s", int128_is_negative(number) ? "-" : "", first);
}

static struct phrase decimal(int64_t number, int places)
{
	return long_decimal(int128_of(number), places);
}

/* OpenMetrics wants Go's shortest %g, with ".0" if that has neither a point nor an exponent. */
static struct phrase canonical(struct phrase number)
{
	double value = strtod(number.text, NULL);
	struct phrase text = { 0 };

	for (int digits = 0; !*text.text || strtod(text.text, NULL) != value; digits++)
		text = phrase_of("%.*e", digits, value);

	long exponent = strtol(strchr(text.text, 'e') + 1, NULL, 10);

	if (exponent < -4 || exponent >= 6)
		return text;
	return phrase_of("%s%s", number.text, strchr(number.text, '.') ? "" : ".0");
}

static void add_line(struct strbuf *out, const char *name, const char *suffix,
		     const struct strbuf *labels, const char *value)
{
	strbuf_printf(out, "%s%s", name, suffix);
	if (labels->length)
		strbuf_printf(out, "{%s}", labels->bytes + 1);
	strbuf_printf(out, " %s\n", value);
}

/* Empty buckets too, since hosts can be added up only if they have the same ones. */
static void add_histogram(struct strbuf *out, const struct metrics_view *metrics,
			  struct strbuf *labels, const struct series *series, const struct row *row)
{
	const struct family *family = &metrics->families[series->aggregation->index];
	const struct histogram *histogram = series->column.histogram;
	autofree int64_t *buckets = xcalloc(histogram->bucket_count, sizeof(*buckets));
	bool is_linear = histogram->aggregation->function == AGG_LQUANTIZE;
	bool reaches_below_zero = int128_is_negative(row->sum);
	size_t own_length = labels->length;
	int64_t reached = 0;

	row_add_buckets(row, ALL_FRAMES, buckets);
	for (size_t i = 0; i < histogram->bucket_count; i++) {
		bool is_last = i + 1 == histogram->bucket_count;

		add_wrapping(&reached, buckets[i]);
		if (!reached && family->bounds[i] < 0 &&
		    !(is_linear && histogram->aggregation->low))
			continue;
		reaches_below_zero |= family->bounds[i] < 0;
		add_label(labels, "le",
			  is_last ? "+Inf"
				  : canonical(decimal(family->bounds[i], family->places)).text);
		add_line(out, family->name, "_bucket", labels, decimal(reached, 0).text);
		strbuf_truncate(labels, own_length);
	}
	if (metrics->is_strict && (reaches_below_zero || series->has_rough_sums))
		return;
	/* node_exporter would report a sum that is left out as 0. */
	add_line(out, family->name, "_sum", labels,
		 series->has_rough_sums ? "NaN" : long_decimal(row->sum, family->places).text);
	add_line(out, family->name, "_count", labels, decimal(reached, 0).text);
}

static void find_bounds(struct arena *arena, struct family *family,
			const struct histogram *histogram)
{
	family->bounds = arena_array(arena, int64_t, histogram->bucket_count);
	for (size_t i = 0; i < histogram->bucket_count; i++)
		family->bounds[i] = histogram_highest(histogram, i);
}

static void add_family(struct strbuf *out, struct metrics_view *metrics,
		       const struct series *series)
{
	struct family *family = &metrics->families[series->aggregation->index];
	autofree char *help = human_aggregation(series->aggregation);
	bool is_histogram = aggregation_is_distribution(series->aggregation);
	bool is_counter = series_adds_up(series) && !series->has_fallen;

	if (is_histogram && !family->bounds)
		find_bounds(&metrics->arena, family, series->column.histogram);
	add_heading(out, metrics, family->name,
		    is_histogram ? "histogram"
		    : is_counter ? "counter"
				 : "gauge",
		    help);
	vec_each(row, &series->rows) {
		STRBUF(labels);
		int64_t value;

		for (size_t i = 0; i < series->aggregation->key_count; i++)
			add_label(&labels, family->labels[i], (*row)->keys[i]);
		if (is_histogram)
			add_histogram(out, metrics, &labels, series, *row);
		else if (row_value(series, *row, ALL_FRAMES, &value))
			add_line(out, family->name, is_counter ? "_total" : "", &labels,
				 decimal(value, family->places).text);
	}
}

/* The label keeps apart the files of several runs that one node_exporter reads. */
static void add_file_label(struct strbuf *labels, const struct metrics_view *metrics)
{
	STRBUF(file);

	if (!metrics->path)
		return;
	label_text(&file, basename(metrics->path), strlen(basename(metrics->path)));
	add_label(labels, "file", strbuf_text(&file));
}

static void add_incompleteness(struct strbuf *out, const struct metrics_view *metrics)
{
	add_heading(out, metrics, LACKING, "gauge",
		    "Whether a metric lacks firings that were lost, counted or not.");
	vec_each(series, &metrics->view.history.series) {
		STRBUF(labels);

		add_file_label(&labels, metrics);
		add_label(&labels, "metric", metrics->families[series->aggregation->index].name);
		add_line(out, LACKING, "", &labels, series->is_incomplete ? "1" : "0");
	}
}

static void add_own_counter(struct strbuf *out, const struct metrics_view *metrics,
			    const char *name, const char *help, enum activity kind)
{
	STRBUF(labels);

	add_file_label(&labels, metrics);
	add_heading(out, metrics, name, "counter", help);
	add_line(out, name, "_total", &labels,
		 decimal(history_activity(&metrics->view.history, kind, ALL_FRAMES), 0).text);
}

static void add_metrics(struct strbuf *out, struct metrics_view *metrics)
{
	vec_each(series, &metrics->view.history.series)
		add_family(out, metrics, series);
	add_own_counter(out, metrics, DROPS,
			"Events that were lost, and are missing from the other metrics.",
			ACTIVITY_DROPS);
	add_own_counter(out, metrics, ERRORS, "Clauses that ended in an error.", ACTIVITY_ERRORS);
	add_incompleteness(out, metrics);
	strbuf_puts(out, "# EOF\n");
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	struct metrics_view *metrics = metrics_of(view);
	uint64_t period = view->history.period;
	bool is_due = !sample->to || sample->to / period > sample->from / period;
	STRBUF(text);

	if (!sample->is_last && !(is_due && metrics->path && !metrics->subject->is_replay))
		return 0;
	add_metrics(&text, metrics);
	return metrics->path
		       ? file_replace(metrics->path, &text, metrics->subject->interrupted, diag)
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
	metrics->subject = subject;
	metrics->path = path;
	metrics->out = out;
	metrics->is_strict = subject->program->options->oformat == FORMAT_STRICT_OPENMETRICS;
	name_families(metrics);
	return &metrics->view;
}
