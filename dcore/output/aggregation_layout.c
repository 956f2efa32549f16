/* aggregation_layout.c - rows of aggregations, and the bars of distributions. */
#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "dcore/base/decimal.h"
#include "dcore/output/layout.h"
#include "dcore/output/percentiles.h"

enum {
	BAR_WIDTH = 40,
	VALUE_WIDTH = 16,
	COUNT_WIDTH = 9,
	NARROWEST_PACKED_KEY = 8,
};

/* With aggzoom, the longest bar takes this much of the width. */
#define ZOOMED_SHARE 0.95L

static void scale_include(struct bar_scale *scale, int64_t amount, bool zoom)
{
	long double size = fabsl((long double)amount);

	scale->full = zoom ? fmaxl(scale->full, size / ZOOMED_SHARE) : scale->full + size;
	scale->has_positive |= amount > 0;
	scale->has_negative |= amount < 0;
}

static void add_heading(struct strbuf *out, int width, const char *title)
{
	strbuf_repeat(out, ' ', width - strlen(title));
	strbuf_puts(out, title);
	strbuf_puts(out, "  ------------- Distribution ------------- count    \n");
}

/* The axis is on the left, on the right, or in the middle where amounts have both signs. */
static void add_bar(struct strbuf *out, const struct bar_scale *scale, int64_t amount,
		    const struct snapshot_column *column)
{
	int left = !scale->has_negative ? 0 : scale->has_positive ? BAR_WIDTH / 2 : BAR_WIDTH;
	int right = BAR_WIDTH - left;
	long double span = amount < 0 ? -left : right;
	int length = amount ? (int)(amount * span / scale->full + 0.5L) : 0;
	char *axis =
		(char *)memset(strbuf_extend(out, BAR_WIDTH + 3), ' ', BAR_WIDTH + 3) + 1 + left;

	memset(amount < 0 ? axis - length : axis, '@', length + 1);
	*axis = '|';
	decimal_add(out, snapshot_normalized(column, amount), true, -COUNT_WIDTH);
	strbuf_putc(out, '\n');
}

static const char *const relations[] = {
	[BUCKET_FROM] = "",	   [BUCKET_BELOW] = "< ",	    [BUCKET_AT_MOST] = "<= ",
	[BUCKET_AT_LEAST] = ">= ", [BUCKET_NEAR_ZERO] = "abs() < ",
};

static int label_length(struct bucket_label label)
{
	return (int)strlen(relations[label.kind]) + decimal_length(label.value);
}

/* A negative width pads on the right. */
static void add_label(struct strbuf *out, struct bucket_label label, int width)
{
	if (width > 0)
		strbuf_repeat(out, ' ', MAX(width - label_length(label), 0));
	strbuf_puts(out, relations[label.kind]);
	decimal_add(out, label.value, true, 0);
	if (width < 0)
		strbuf_repeat(out, ' ', MAX(-width - label_length(label), 0));
}

#define NO_BUCKETS ((struct bucket_range){ .first = SIZE_MAX })

static void range_include(struct bucket_range *range, const struct histogram *histogram,
			  const int64_t *buckets)
{
	for (size_t i = 0; i < histogram->bucket_count; i++) {
		if (buckets[i]) {
			range->first = MIN(range->first, i);
			range->last = MAX(range->last, i);
		}
	}
}

/* Adds the empty bucket on each side. An empty range becomes the three that DTrace shows. */
static struct bucket_range range_shown(struct bucket_range range, const struct histogram *histogram)
{
	if (range.first == SIZE_MAX) {
		enum aggregating_function function = histogram->aggregation->function;
		size_t zero = histogram->bucket_count / 2;

		range.first = function == AGG_LQUANTIZE ? 1 : zero + (function == AGG_LLQUANTIZE);
		range.last = range.first;
	}
	return (struct bucket_range){ range.first - (range.first > 0),
				      MIN(range.last + 1, histogram->bucket_count - 1) };
}

static struct bar_scale scale_of(struct bucket_range range, const int64_t *buckets, bool zoom)
{
	struct bar_scale scale = { 0 };

	for (size_t i = range.first; i <= range.last; i++)
		if (buckets[i])
			scale_include(&scale, buckets[i], zoom);
	return scale;
}

/* Such as "p50 < 128  p99 >= 4096". Returns false if there are none. */
static bool add_percentiles(struct strbuf *out, const struct histogram *histogram,
			    const int64_t *buckets, const struct options *options, int indent)
{
	struct percentile chosen[MOST_PERCENTILES];
	size_t count = percentiles_chosen(options, chosen), bucket, i = 0;

	for (; i < count && percentile_bucket(histogram, buckets, chosen[i].rank, &bucket); i++) {
		int64_t lowest = histogram_lowest(histogram, bucket);
		int64_t highest = histogram_highest(histogram, bucket);

		strbuf_printf(out, "%*s%s ", i ? 2 : indent, "", chosen[i].name);
		if (lowest == highest || highest == INT64_MAX)
			strbuf_printf(out, "%s %" PRId64, lowest == highest ? "=" : ">=", lowest);
		else
			strbuf_printf(out, "< %" PRId64, highest + 1);
	}
	return i;
}

static void add_distribution(struct strbuf *out, const struct snapshot_column *column,
			     const int64_t *buckets, const struct options *options)
{
	struct bucket_range range = NO_BUCKETS;

	range_include(&range, column->histogram, buckets);
	range = range_shown(range, column->histogram);

	struct bar_scale scale = scale_of(range, buckets, options->aggzoom);

	strbuf_putc(out, '\n');
	add_heading(out, VALUE_WIDTH, "value");
	for (size_t i = range.first; i <= range.last; i++) {
		add_label(out, histogram_label(column->histogram, i), VALUE_WIDTH);
		add_bar(out, &scale, buckets[i], column);
	}
	if (add_percentiles(out, column->histogram, buckets, options, VALUE_WIDTH + 2))
		strbuf_putc(out, '\n');
}

void layout_begin_formatted(struct formatted_layout *layout, const struct format *format,
			    const struct aggregation_snapshot *snapshot)
{
	*layout = (struct formatted_layout){
		format,
		snapshot,
		.values = xcalloc(snapshot->column_count, sizeof(*layout->values)),
		.drawings = xcalloc(snapshot->column_count, sizeof(*layout->drawings)),
	};
}

void layout_formatted_row(struct renderer *renderer, struct formatted_layout *layout,
			  const struct snapshot_row *row)
{
	size_t count = layout->snapshot->column_count;

	for (size_t i = 0; i < count; i++) {
		const struct snapshot_column *column = &layout->snapshot->columns[i];
		struct datum *value = &layout->values[i];
		struct strbuf *drawing = &layout->drawings[i];

		value->type = row->cells[i].buckets ? &datum_text_type : type_integer(8, true);
		value->integer = snapshot_normalized(column, row->cells[i].value);
		if (!row->cells[i].buckets)
			continue;
		strbuf_truncate(drawing, 0);
		add_distribution(drawing, column, row->cells[i].buckets, renderer->options);
		value->text = strbuf_text(drawing);
	}
	render_row(renderer, layout->format, row->keys, layout->values, count);
}

void layout_end_formatted(struct formatted_layout *layout)
{
	for (size_t i = 0; i < layout->snapshot->column_count; i++)
		strbuf_free(&layout->drawings[i]);
	free(layout->drawings);
	free(layout->values);
}

/* agghist and aggpack need a row's keys on one line, without their usual padding. */
static bool has_one_line_keys(const struct aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type *type = aggregation->key_types[i];

		if (!type_is_scalar(type) && type->kind != TYPE_STRING && type->kind != TYPE_SYMBOL)
			return false;
	}
	return true;
}

static void spell_keys(struct renderer *renderer, const struct datum *keys, size_t count)
{
	for (const struct datum *key = keys; key < keys + count; key++) {
		strbuf_putc(&renderer->out, ' ');
		if (type_is_scalar(key->type))
			decimal_add(&renderer->out, key->integer, key->type->is_signed, 0);
		else
			render_text(renderer, key, 0);
	}
}

static int measure_keys(struct renderer *renderer, const struct table_layout *table,
			const struct snapshot_row *row)
{
	size_t start = renderer->out.length;

	spell_keys(renderer, row->keys, table->snapshot->key_count);

	size_t length = renderer->out.length - start;

	strbuf_truncate(&renderer->out, start);
	return (int)length;
}

static void add_aligned_keys(struct renderer *renderer, const struct table_layout *table,
			     const struct snapshot_row *row)
{
	strbuf_repeat(&renderer->out, ' ', table->key_width - measure_keys(renderer, table, row));
	spell_keys(renderer, row->keys, table->snapshot->key_count);
}

static void add_packed_edge(struct strbuf *out, const struct table_layout *table, bool is_low,
			    const char *title)
{
	struct bucket_label label =
		histogram_label(table->snapshot->columns->histogram,
				is_low ? table->range.first : table->range.last);
	int width = MAX(label_length(label), (int)strlen("min")) * (is_low ? 1 : -1);

	strbuf_putc(out, ' ');
	if (title)
		strbuf_printf(out, "%*s", width, title);
	else
		add_label(out, label, width);
	strbuf_putc(out, ' ');
}

static void add_packed_heading(struct strbuf *out, const struct table_layout *table)
{
	strbuf_printf(out, "%*s", table->key_width, "key");
	add_packed_edge(out, table, true, "min");
	strbuf_putc(out, '.');
	strbuf_repeat(out, '-', table->range.last - table->range.first + 1);
	strbuf_putc(out, '.');
	add_packed_edge(out, table, false, "max");
	strbuf_puts(out, "| count\n");
}

static bool has_blocks(const struct options *options)
{
	if (options->encoding != ENCODING_AUTO)
		return options->encoding == ENCODING_UTF8;
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static const char *glyph_for(int64_t amount, const struct bar_scale *scale, bool is_block)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const letters[] = { "_", "_", "x", "x", "x", "x", "X", "X" };

	if (amount <= 0)
		return amount ? "-" : " ";

	size_t highest = COUNT_OF(blocks) - 1;
	size_t level = (size_t)(amount / scale->full * highest + 0.5L);

	return is_block ? blocks[level] : letters[level];
}

static void add_packed_row(struct renderer *renderer, const struct table_layout *table,
			   const int64_t *buckets)
{
	const struct snapshot_column *column = table->snapshot->columns;
	struct bar_scale scale = scale_of(table->range, buckets, renderer->options->aggzoom);
	struct strbuf *out = &renderer->out;
	uint64_t count = 0;

	add_packed_edge(out, table, true, NULL);
	strbuf_putc(out, ':');
	for (size_t i = table->range.first; i <= table->range.last; i++) {
		strbuf_puts(out, glyph_for(buckets[i], &scale, has_blocks(renderer->options)));
		count += buckets[i];
	}
	strbuf_putc(out, ':');
	add_packed_edge(out, table, false, NULL);
	strbuf_printf(out, "| %" PRId64, snapshot_normalized(column, (int64_t)count));
	add_percentiles(out, column->histogram, buckets, renderer->options, 2);
	strbuf_putc(out, '\n');
}

void layout_begin_table(struct renderer *renderer, struct table_layout *table,
			const struct aggregation_snapshot *snapshot)
{
	const struct options *options = renderer->options;
	const struct histogram *histogram = snapshot->columns->histogram;
	bool is_distribution = histogram->bucket_count > 0;

	*table = (struct table_layout){ .snapshot = snapshot, .range = NO_BUCKETS };
	if (!(is_distribution ? options->aggpack : options->agghist) || !snapshot->row_count ||
	    snapshot->column_count > 1 || !has_one_line_keys(snapshot->columns->aggregation))
		return;
	table->style = is_distribution ? TABLE_PACKED : TABLE_BARS;
	table->key_width = is_distribution ? NARROWEST_PACKED_KEY : VALUE_WIDTH;
	for (size_t i = 0; i < snapshot->row_count; i++) {
		const struct snapshot_row *row = snapshot_row(snapshot, i);
		int width = measure_keys(renderer, table, row);

		table->key_width = MAX(table->key_width, width);
		scale_include(&table->scale, row->cells->value, options->aggzoom);
		range_include(&table->range, histogram, row->cells->buckets);
	}
	strbuf_putc(&renderer->out, '\n');
	if (!is_distribution) {
		add_heading(&renderer->out, table->key_width, "key");
		return;
	}
	table->range = range_shown(table->range, histogram);
	add_packed_heading(&renderer->out, table);
}

static void add_plain_row(struct renderer *renderer, const struct aggregation_snapshot *snapshot,
			  const struct snapshot_row *row)
{
	for (size_t i = 0; i < snapshot->key_count; i++)
		layout_key(renderer, &row->keys[i]);
	for (size_t i = 0; i < snapshot->column_count; i++) {
		const struct snapshot_column *column = &snapshot->columns[i];

		if (row->cells[i].buckets) {
			add_distribution(&renderer->out, column, row->cells[i].buckets,
					 renderer->options);
			continue;
		}
		strbuf_putc(&renderer->out, ' ');
		decimal_add(&renderer->out, snapshot_normalized(column, row->cells[i].value), true,
			    VALUE_WIDTH);
	}
	strbuf_putc(&renderer->out, '\n');
}

void layout_table_row(struct renderer *renderer, const struct table_layout *table,
		      const struct snapshot_row *row)
{
	if (table->style == TABLE_PLAIN) {
		add_plain_row(renderer, table->snapshot, row);
		return;
	}
	add_aligned_keys(renderer, table, row);
	if (table->style == TABLE_PACKED)
		add_packed_row(renderer, table, row->cells->buckets);
	else
		add_bar(&renderer->out, &table->scale, row->cells->value, table->snapshot->columns);
}
