/* distribution.c - a row's buckets as bars, beside a heat map of them that scrolls with time. */
#include <math.h>
#include <sys/param.h>

#include "viz/history/bands.h"
#include "viz/text/human.h"
#include "viz/top/screen.h"

enum {
	LABEL_WIDTH = 8,
	COUNT_WIDTH = 6,
	MARK_WIDTH = 8
};

struct chart {
	const struct top_screen *screen;
	const struct query *query;
	struct row *row;
	struct bands bands;
	int bottom; /* the line of the lowest band */
	int bar_width;
};

static bool holds_percentile(const struct chart *chart, size_t band, unsigned percent)
{
	size_t bucket;

	return row_percentile(chart->query->series, chart->row, query_frames(chart->query), percent,
			      &bucket) &&
	       band_of(&chart->bands, bucket) == band;
}

static void draw_bar(const struct chart *chart, size_t band, double count, double highest)
{
	const struct glyphs *glyphs = chart->screen->listing.glyphs;
	const struct snapshot_column *column = &chart->query->series->column;
	int line = chart->bottom - (int)band;
	STRBUF(text);

	glyphs_fit(&text, glyphs,
		   human_bucket(column->histogram, band_start(&chart->bands, band)).text,
		   LABEL_WIDTH);
	strbuf_puts(&text, " |");
	strbuf_repeat(&text, ' ', chart->bar_width);
	glyphs_fit(&text, glyphs, human_count(trunc(count / (double)column->divisor)).text,
		   COUNT_WIDTH);
	glyphs_fit(&text, glyphs,
		   phrase_of("%s%s", holds_percentile(chart, band, 50) ? " p50" : "",
			     holds_percentile(chart, band, 99) ? " p99" : "")
			   .text,
		   -MARK_WIDTH);
	strbuf_putc(&text, '|');
	terminal_put(&chart->screen->terminal, line, 0, STYLE_PLAIN, text.bytes);
	strbuf_truncate(&text, 0);
	if (count > 0)
		glyphs_repeat(&text, glyphs->bar, (int)lround(count / highest * chart->bar_width));
	terminal_put(&chart->screen->terminal, line, LABEL_WIDTH + 2, STYLE_GRAPH, text.bytes);
}

static void draw_bars(const struct chart *chart)
{
	autofree double *counts = xcalloc(chart->bands.count, sizeof(*counts));
	const struct point *end, *point = row_points(chart->row, query_frames(chart->query), &end);
	double highest = 0;

	for (; point != end; point++)
		counts[band_of(&chart->bands, point->bucket)] += (double)point->amount;
	for (size_t band = 0; band < chart->bands.count; band++)
		highest = fmax(highest, counts[band]);
	for (size_t band = 0; band < chart->bands.count; band++)
		draw_bar(chart, band, counts[band], highest);
}

static void draw_heat(const struct chart *chart, int column)
{
	const struct top_screen *screen = chart->screen;
	struct columns columns = query_history(chart->query, screen->terminal.width - column);
	autofree int64_t *cells = bands_count(&chart->bands, &chart->row, 1, &columns);
	size_t cell_count = column_count(&columns) * chart->bands.count;
	int64_t hottest = 0;

	for (size_t i = 0; i < cell_count; i++) {
		if (column_is_blurred(chart->query->history, &columns, i / chart->bands.count))
			cells[i] = 0;
		hottest = MAX(hottest, cells[i]);
	}
	for (size_t i = 0; i < column_count(&columns); i++)
		if (column_is_blurred(chart->query->history, &columns, i))
			terminal_put(&screen->terminal, chart->bottom, column + (int)i, STYLE_PLAIN,
				     BLURRED);
	for (size_t i = 0; i < cell_count; i++) {
		if (cells[i] <= 0)
			continue;

		int level = glyphs_level(log1p((double)cells[i]) / log1p((double)hottest),
					 SHADE_LEVELS);

		terminal_put(&screen->terminal, chart->bottom - (int)(i % chart->bands.count),
			     column + (int)(i / chart->bands.count), STYLE_HEAT + level,
			     screen->listing.glyphs->shades[level]);
	}
}

void screen_draw_distribution(const struct top_screen *screen, struct row *row, int first_line,
			      int height)
{
	int text_width = LABEL_WIDTH + COUNT_WIDTH + MARK_WIDTH + 3;
	struct chart chart = {
		.screen = screen,
		.query = &screen->listing.query,
		.row = row,
		.bands = bands_fit(&row, 1, height),
		.bar_width = (screen->terminal.width - text_width) / 3,
	};

	chart.bottom = first_line + (int)chart.bands.count - 1;
	draw_bars(&chart);
	draw_heat(&chart, text_width + chart.bar_width);
}
