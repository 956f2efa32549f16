#include "viz/top/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "viz/history/levels.h"
#include "viz/text/human.h"
#include "viz/text/label.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum {
	FIGURE_WIDTH = 9,
	GAP = 2,
	FOLD_MARK_WIDTH = 2,
	NARROWEST_KEY = 4,
	SHORTEST_SPARKLINE = 12,
	LONGEST_SPARKLINE = 60,
};

static size_t figure_count(const struct series *series)
{
	return aggregation_is_distribution(series->aggregation) ? FIGURES : FIGURE_P50;
}

size_t series_column_count(const struct series *series)
{
	return series->aggregation->key_count + figure_count(series);
}

struct frames query_frames(const struct query *query)
{
	return query->is_cumulative ? (struct frames){ 0, query->frame }
				    : history_interval(query->history, query->frame);
}

/* The amount as a rate over the query's frames. */
static double query_rate(const struct query *query, double amount)
{
	uint64_t start = query_frames(query).first * query->history->period;
	uint64_t duration = history_frame_end(query->history, query->frame) - start;

	return duration ? amount * SECOND / (double)duration : NAN;
}

struct columns query_history(const struct query *query, uint64_t most)
{
	uint64_t kept = query->frame + 1 - query->history->first_frame;
	uint64_t shown = query->is_cumulative ? kept : MIN(kept, most);

	return (struct columns){ { query->frame + 1 - shown, query->frame },
				 (shown - 1) / most + 1 };
}

/* After normalize(), or NAN if there were no events. */
static double amount_in(const struct series *series, const struct row *row, struct frames frames)
{
	int64_t value;

	return row_value(series, row, frames, &value)
		       ? (double)value / (double)series->column.divisor
		       : NAN;
}

/* A percentile is given as its bucket. NAN where there is none. */
static double figure_of(const struct query *query, const struct row *row, enum figure figure)
{
	const struct series *series = query->series;
	size_t bucket;

	if (figure == FIGURE_TOTAL)
		return trunc(amount_in(series, row, (struct frames){ 0, query->frame }));
	if (figure != FIGURE_RATE)
		return row_percentile(series, row, query_frames(query),
				      figure == FIGURE_P50 ? 50 : 99, &bucket)
			       ? (double)bucket
			       : NAN;
	if (!series_adds_up(series))
		return trunc(
			amount_in(series, row, history_interval(query->history, query->frame)));

	double amount = amount_in(series, row, query_frames(query));

	return query_rate(query, isnan(amount) ? 0 : amount);
}

static bool matches(const struct query *query, const struct row *row)
{
	for (size_t i = 0; *query->filter && i < query->series->aggregation->key_count; i++)
		if (strcasestr(row->keys[i], query->filter))
			return true;
	return !*query->filter;
}

static int compare_digits(const char *a, const char *b)
{
	return COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}

static int compare_keys(const struct series *series, const struct row *a, const struct row *b,
			size_t key)
{
	const struct type *type = series->aggregation->key_types[key];
	const char *left = a->keys[key], *right = b->keys[key];

	if (!type_is_scalar(type))
		return strverscmp(label_innermost(left), label_innermost(right))
			       ?: strcmp(left, right);
	if (*left == '-' || *right == '-')
		return COMPARE(*right == '-', *left == '-') ?: compare_digits(right, left);
	return compare_digits(left, right);
}

static int compare_entries(const void *a, const void *b, void *context)
{
	const struct entry *left = a, *right = b;
	const struct query *query = context;
	size_t key_count = query->series->aggregation->key_count;
	int result = query->sort_column < key_count ? compare_keys(query->series, left->row,
								   right->row, query->sort_column)
						    : COMPARE(right->order, left->order);

	if (!result)
		result = COMPARE(right->total, left->total);
	for (size_t i = 0; i < key_count && !result; i++)
		result = compare_keys(query->series, left->row, right->row, i);
	return query->is_inverted ? COMPARE(0, result) : result;
}

static void add_entry(struct listing *listing, struct row *row)
{
	const struct query *query = &listing->query;
	size_t key_count = query->series->aggregation->key_count;
	struct entry entry = { .row = row };

	if (!matches(query, row) ||
	    !row_value(query->series, row, (struct frames){ 0, query->frame }, &entry.total))
		return;
	if (query->sort_column >= key_count)
		entry.order = figure_of(query, row, query->sort_column - key_count);
	if (isnan(entry.order))
		entry.order = -INFINITY;
	vec_push(&listing->entries, entry);
}

static int natural_width(const struct listing *listing, size_t key)
{
	const struct aggregation *aggregation = listing->query.series->aggregation;
	int mark = type_is_stack(aggregation->key_types[key]) ? FOLD_MARK_WIDTH : 0;
	int width = glyphs_width(listing->glyphs, aggregation->key_names[key]) + 1;

	vec_each(entry, &listing->entries) {
		int own = glyphs_width(listing->glyphs, label_innermost(entry->row->keys[key]));

		width = MAX(width, mark + own);
	}
	return width;
}

/* The widest key gives way first. */
static void lay_out(struct listing *listing, int width)
{
	const struct series *series = listing->query.series;
	int room = width - (int)figure_count(series) * FIGURE_WIDTH - GAP;

	listing->key_widths.count = 0;
	for (size_t i = 0; i < series->aggregation->key_count; i++) {
		int natural = natural_width(listing, i);

		vec_push(&listing->key_widths, MIN(natural, width));
		room -= MIN(natural, width) + GAP;
	}
	for (; room < SHORTEST_SPARKLINE; room++) {
		int *widest = NULL;

		vec_each(key_width, &listing->key_widths)
			if (*key_width > (widest ? *widest : NARROWEST_KEY))
				widest = key_width;
		if (!widest)
			break;
		--*widest;
	}
	listing->spark_width = MAX(0, MIN(room, LONGEST_SPARKLINE));
}

void listing_build(struct listing *listing, const struct query *query, int width)
{
	listing->query = *query;
	listing->entries.count = 0;
	vec_each(row, &query->series->rows)
		add_entry(listing, *row);
	if (listing->entries.count)
		qsort_r(listing->entries.items, listing->entries.count, sizeof(struct entry),
			compare_entries, &listing->query);
	lay_out(listing, width);
}

void listing_free(struct listing *listing)
{
	vec_free(&listing->entries);
	vec_free(&listing->key_widths);
}

static void add_key(struct strbuf *out, const struct listing *listing, size_t key,
		    const char *label)
{
	bool is_number = type_is_scalar(listing->query.series->aggregation->key_types[key]);
	int width = listing->key_widths.items[key];

	glyphs_fit(out, listing->glyphs, label, is_number ? width : -width);
	strbuf_repeat(out, ' ', GAP);
}

static const char *sort_mark(const struct listing *listing, size_t column)
{
	const struct query *query = &listing->query;
	bool is_key = column < query->series->aggregation->key_count;

	if (column != query->sort_column)
		return "";
	return is_key != query->is_inverted ? listing->glyphs->ascending
					    : listing->glyphs->descending;
}

static const char *figure_name(const struct query *query, enum figure figure)
{
	static const char *const names[2][FIGURES] = { { "LATEST", "OVERALL" },
						       { "RATE/s", "TOTAL", "P50", "P99" } };
	bool adds_up = series_adds_up(query->series);

	return adds_up && figure == FIGURE_RATE && query->is_cumulative ? "MEAN/s"
									: names[adds_up][figure];
}

void listing_add_heading(struct strbuf *out, const struct listing *listing)
{
	const struct query *query = &listing->query;
	const struct aggregation *aggregation = query->series->aggregation;

	for (size_t i = 0; i < aggregation->key_count; i++) {
		autofree char *name =
			xasprintf("%s%s", aggregation->key_names[i], sort_mark(listing, i));

		add_key(out, listing, i, name);
	}
	for (size_t i = 0; i < figure_count(query->series); i++)
		glyphs_fit(out, listing->glyphs,
			   phrase_of("%s%s", sort_mark(listing, aggregation->key_count + i),
				     figure_name(query, i))
				   .text,
			   FIGURE_WIDTH);
	strbuf_repeat(out, ' ', GAP);
	glyphs_fit(out, listing->glyphs, "HISTORY", -listing->spark_width);
}

static struct phrase spell_figure(const struct query *query, const struct row *row,
				  enum figure figure)
{
	const struct series *series = query->series;
	double value = figure_of(query, row, figure);

	if (isnan(value))
		return phrase_of("-");
	if (figure >= FIGURE_P50)
		return human_percentile(series->column.histogram, (size_t)value);
	return aggregation_is_distribution(series->aggregation)
		       ? human_count(value)
		       : human_value(series->aggregation, value);
}

void listing_add_row(struct strbuf *out, const struct listing *listing, const struct row *row,
		     const char *fold_mark)
{
	const struct query *query = &listing->query;

	for (size_t i = 0; i < query->series->aggregation->key_count; i++) {
		const char *innermost = label_innermost(row->keys[i]);
		autofree char *label =
			xasprintf("%s%s", innermost == row->keys[i] ? "" : fold_mark, innermost);

		add_key(out, listing, i, label);
	}
	for (size_t i = 0; i < figure_count(query->series); i++)
		glyphs_fit(out, listing->glyphs, spell_figure(query, row, i).text, FIGURE_WIDTH);
	strbuf_repeat(out, ' ', GAP);
}

void listing_add_sparkline(struct strbuf *out, const struct listing *listing, const struct row *row)
{
	if (!listing->spark_width)
		return;

	struct columns columns = query_history(&listing->query, listing->spark_width);
	size_t count = column_count(&columns);
	double amounts[LONGEST_SPARKLINE], highest = 0;

	for (size_t i = 0; i < count; i++) {
		bool is_blurred = column_is_blurred(listing->query.history, &columns, i);

		amounts[i] = is_blurred ? -1
					: fabs(amount_in(listing->query.series, row,
							 column_frames(&columns, i)));
		highest = fmax(highest, amounts[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (amounts[i] > 0)
			strbuf_puts(out, listing->glyphs->sparks[glyphs_level(amounts[i] / highest,
									      SPARK_LEVELS)]);
		else
			strbuf_puts(out, amounts[i] < 0 ? BLURRED : " ");
	}
}

static bool kernel_counts(const struct program *program)
{
	vec_each(probe, &program->probes)
		vec_each(enabling, &(*probe)->enablings)
			if (enabling->in_kernel)
				return true;
	return false;
}

static struct phrase spell_activity(const struct query *query, enum activity kind)
{
	double rate = query_rate(
		query, (double)history_activity(query->history, kind, query_frames(query)));

	return isnan(rate) ? phrase_of("-") : human_count(rate);
}

void query_add_activity(struct strbuf *out, const struct query *query,
			const struct program *program)
{
	if (kernel_counts(program))
		strbuf_printf(out, "kernel: %s updates/s  ",
			      spell_activity(query, ACTIVITY_KERNEL_UPDATES).text);
	strbuf_printf(out, "VM: %s events/s  drops: %s  errors: %" PRIu64,
		      spell_activity(query, ACTIVITY_FIRINGS).text,
		      history_spell_drops(query->history).text,
		      history_activity(query->history, ACTIVITY_ERRORS, ALL_FRAMES));
}

void row_add_callers(struct strbuf *out, const struct series *series, const struct row *row)
{
	level_list levels = { 0 };

	row_levels(series, row, &levels);
	for (size_t i = levels.count; i-- && levels.items[i].kind != LEVEL_KEY;) {
		const struct level *level = &levels.items[i];

		/* The innermost frame of a stack ends its label, and is in the row itself. */
		if (level->text[level->length])
			strbuf_printf(out, "      %.*s\n", (int)level->length, level->text);
	}
	vec_free(&levels);
}
