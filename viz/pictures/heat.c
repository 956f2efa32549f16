/* heat.c - heat maps: time across, a distribution's buckets up, and their counts as colour. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "viz/history/bands.h"
#include "viz/pictures/pictures.h"
#include "viz/pictures/svg.h"
#include "viz/text/human.h"
#include "viz/text/label.h"

enum {
	MOST_FRAMES = 250,
	MOST_BANDS = 100,
	MOST_KEYS = 4, /* that have maps of their own */
	MAP_LEFT = 110,
	MAP_WIDTH = 970,
	MAP_HEIGHT = 300,
	TALLEST_BAND = 28,
	LINE_HEIGHT = 16,
	LEGEND_LEFT = MAP_LEFT + MAP_WIDTH + 24,
	LEGEND_STEPS = 24,
};

struct map {
	struct page *page;
	const struct history *history;
	const struct series *series;
	struct bands bands;
	int band_height, top, bottom;
	int64_t hottest;
};

/* `heat` is from 0 to 1. The ramp darkens steadily, so it also reads in grey. */
static struct phrase colour_of(double heat)
{
	static const int stops[][3] = {
		{ 254, 232, 170 }, { 253, 174, 84 }, { 236, 96, 60 },
		{ 172, 36, 92 },   { 62, 15, 96 },
	};
	size_t last = COUNT_OF(stops) - 1;
	double place = heat * (double)last;
	size_t stop = MIN((size_t)place, last - 1);
	unsigned colour = 0;

	for (int i = 0; i < 3; i++)
		colour = colour << 8 |
			 lround(stops[stop][i] +
				(place - stop) * (stops[stop + 1][i] - stops[stop][i]));
	return phrase_of("#%06x", colour);
}

/* On a log scale, so that one outlier shows beside a million ordinary events. */
static struct phrase fill_of(const struct map *map, int64_t count)
{
	if (count < 0)
		return phrase_of("#54aeff");
	return colour_of(map->hottest > 1 ? log((double)count) / log((double)map->hottest) : 1);
}

static double x_of(const struct map *map, uint64_t time)
{
	return MAP_LEFT + (double)MAP_WIDTH * (double)time / (double)MAX(map->history->elapsed, 1);
}

static void draw_cell(const struct map *map, uint64_t frame, size_t band, int64_t count)
{
	const struct histogram *histogram = map->series->column.histogram;
	uint64_t from = history_interval(map->history, frame).first * map->history->period;
	uint64_t to = history_frame_end(map->history, frame);
	size_t last = MIN(band_start(&map->bands, band + 1), histogram->bucket_count) - 1;
	double width = x_of(map, MAX(to, 1)) - x_of(map, from);

	strbuf_printf(&map->page->body,
		      "<rect class=\"cell\" x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" "
		      "fill=\"%s\"><title>%.9gs to %.9gs, values %" PRId64 " to %" PRId64
		      ": %" PRId64 "</title></rect>\n",
		      x_of(map, from), map->bottom - ((int)band + 1) * map->band_height,
		      MAX(width, 1), map->band_height, fill_of(map, count).text,
		      (double)from / SECOND, (double)to / SECOND,
		      histogram_lowest(histogram, band_start(&map->bands, band)),
		      histogram_highest(histogram, last), count);
}

static void draw_rule(const struct map *map, double x, double y, int across, int down)
{
	strbuf_printf(&map->page->body, "<path class=\"rule\" d=\"M%.1f %.1fl%d %d\"/>\n", x, y,
		      across, down);
}

static void draw_time_axis(const struct map *map)
{
	uint64_t elapsed = map->history->elapsed, step = 1;

	/* 1, 2, 5, 10 and so on. */
	for (int i = 0; elapsed / step > 12; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	for (uint64_t tick = 0; tick <= elapsed / step; tick++) {
		double x = x_of(map, tick * step);

		draw_rule(map, x, map->top, 0, map->bottom - map->top + 5);
		svg_add_text(map->page, x, map->bottom + 19, "middle",
			     human_duration((double)(tick * step)).text);
	}
	svg_add_text(map->page, MAP_LEFT + MAP_WIDTH / 2.0, map->bottom + 38, "faint middle",
		     phrase_of("time since BEGIN, %s a column",
			       human_duration((double)map->history->period).text)
			     .text);
}

static void draw_value_axis(const struct map *map)
{
	size_t stride = (LINE_HEIGHT - 1) / map->band_height + 1;
	const struct histogram *histogram = map->series->column.histogram;
	/* Counting from the bucket of 0, or a log scale's first, gives the roundest labels. */
	size_t anchor = histogram_bucket_of(histogram, 0) + !!histogram->edge_count;
	size_t past = band_start(&map->bands, 0) - MIN(anchor, band_start(&map->bands, 0));

	for (size_t band = (stride - past % stride) % stride; band < map->bands.count;
	     band += stride) {
		double y = map->bottom - ((double)band + 0.5) * map->band_height;

		draw_rule(map, MAP_LEFT, y, -5, 0);
		svg_add_text(map->page, MAP_LEFT - 9, y + 4, "end",
			     human_bucket(histogram, band_start(&map->bands, band)).text);
	}
	strbuf_printf(&map->page->body,
		      "<text transform=\"translate(%d %d) rotate(-90)\" class=\"faint "
		      "middle\">value</text>\n"
		      "<rect class=\"rule\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n",
		      PAGE_MARGIN + 10, (map->top + map->bottom) / 2, MAP_LEFT, map->top, MAP_WIDTH,
		      map->bottom - map->top);
}

static void draw_legend(const struct map *map)
{
	int step_height = MAX(2, MIN(map->bottom - map->top, 160) / LEGEND_STEPS);
	int top = map->top + LINE_HEIGHT, height = step_height * LEGEND_STEPS;

	svg_add_text(map->page, LEGEND_LEFT, map->top + 8, "faint", "events");
	for (int i = 0; i < LEGEND_STEPS; i++)
		strbuf_printf(&map->page->body,
			      "<rect x=\"%d\" y=\"%d\" width=\"14\" height=\"%d\" fill=\"%s\"/>\n",
			      LEGEND_LEFT, top + i * step_height, step_height,
			      colour_of(map->hottest > 1 ? 1 - i / (LEGEND_STEPS - 1.0) : 1).text);
	for (int half = 0; half <= (map->hottest > 1 ? 2 : 0); half += map->hottest < 9 ? 2 : 1)
		svg_add_text(map->page, LEGEND_LEFT + 20, top + 8 + half * (height - 8) / 2.0, "",
			     human_count(round(pow((double)map->hottest, 1 - half / 2.0))).text);
}

/* A long interval is one wide column. */
static void gather_intervals(const struct map *map, int64_t *cells)
{
	size_t height = map->bands.count;

	vec_each(frames, &map->history->long_intervals) {
		for (size_t i = frames->first * height; i < frames->last * height; i++) {
			add_wrapping(&cells[frames->last * height + i % height], cells[i]);
			cells[i] = 0;
		}
	}
}

static void draw_map(struct map *map, struct row *const *rows, size_t row_count,
		     const char *heading)
{
	uint64_t frames = history_frame_count(map->history);
	autofree int64_t *cells = bands_count(&map->bands, rows, row_count,
					      &(struct columns){ { 0, frames - 1 }, 1 });
	size_t cell_count = frames * map->bands.count;
	int64_t total = 0;

	gather_intervals(map, cells);
	map->hottest = 1;
	for (size_t i = 0; i < cell_count; i++) {
		map->hottest = MAX(map->hottest, cells[i]);
		add_wrapping(&total, cells[i]);
	}
	svg_add_heading(map->page, map->series, heading,
			phrase_of("%" PRId64 " events", total).text);
	if (!map->bands.count)
		return;
	map->band_height = MIN(MAP_HEIGHT / (int)map->bands.count, TALLEST_BAND);
	map->top = map->page->height;
	map->bottom = map->top + (int)map->bands.count * map->band_height;
	draw_time_axis(map);
	strbuf_puts(&map->page->body, "<g class=\"map\" shape-rendering=\"crispEdges\">\n");
	for (size_t i = 0; i < cell_count; i++)
		if (cells[i])
			draw_cell(map, i / map->bands.count, i % map->bands.count, cells[i]);
	strbuf_puts(&map->page->body, "</g>\n");
	draw_value_axis(map);
	draw_legend(map);
	map->page->height = map->bottom + 44;
}

static void draw_key(struct map *map, struct row *row)
{
	const struct aggregation *aggregation = map->series->aggregation;
	STRBUF(heading);

	strbuf_printf(&heading, "@%s[", aggregation->name);
	for (size_t i = 0; i < aggregation->key_count; i++)
		strbuf_printf(&heading, "%s%s", i ? ", " : "", label_innermost(row->keys[i]));
	strbuf_putc(&heading, ']');
	draw_map(map, &row, 1, heading.bytes);
}

struct ranked_row {
	int64_t total;
	struct row *row;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked_row *left = a, *right = b;

	return (left->total < right->total) - (left->total > right->total);
}

static void draw_busiest_keys(struct map *map)
{
	const struct series *series = map->series;
	autofree struct ranked_row *ranks = xcalloc(series->rows.count, sizeof(*ranks));

	for (size_t i = 0; i < series->rows.count; i++)
		ranks[i] = (struct ranked_row){ row_total(series, series->rows.items[i]),
						series->rows.items[i] };
	qsort(ranks, series->rows.count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < MIN(series->rows.count, MOST_KEYS); i++)
		draw_key(map, ranks[i].row);
}

static void draw_series(struct page *page, const struct history *history,
			const struct series *series)
{
	size_t count = series->rows.count;
	struct map map = { page, history, series,
			   .bands = bands_fit(series->rows.items, count, MOST_BANDS) };
	autofree char *name = human_aggregation(series->aggregation);
	autofree char *heading =
		count > 1 ? xasprintf("%s: all %zu keys", name, count) : xstrdup(name);

	if (count != 1 || !series->aggregation->key_count)
		draw_map(&map, series->rows.items, count, heading);
	if (count && series->aggregation->key_count)
		draw_busiest_keys(&map);
}

static void paint(struct page *page, const struct history *history)
{
	vec_each(series, &history->series)
		if (aggregation_is_distribution(series->aggregation))
			draw_series(page, history, series);
}

struct view *heat_view_create(const struct subject *subject, const char *path)
{
	struct pace pace = { subject->is_replay ? MILLISECOND / 10 : 100 * MILLISECOND, MOST_FRAMES,
			     .slides = false };

	return picture_view_create(subject, path, pace, paint);
}
