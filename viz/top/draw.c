/* draw.c - the full screen, from the top down. */
#include <curses.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "viz/text/human.h"
#include "viz/top/screen.h"

enum {
	NARROWEST = 40,
	SHORTEST = 10,
	SMALL_PANE = 5,
	TALLEST_DISTRIBUTION = 22,
};

static const char help[] =
	"Up Down  k j      a row           PgUp PgDn  b f    a page\n"
	"Home End  g G     first, last     Enter             fold a stack open or shut\n"
	"Tab  Shift-Tab    next or previous aggregation\n"
	"< >               sort by another column            I  invert the order\n"
	"/                 keep rows whose keys hold a text  Esc  show all again\n"
	"c                 rates and percentiles of one interval, or cumulative\n"
	"Space             pause or go on; once the run is over, play it\n"
	"Left Right        an interval back or on            [ ]  a tenth of the run\n"
	"0 to 9            that many tenths into the run     $  its end, or the present\n"
	"o                 the output pane: small, whole (which scrolls), hidden\n"
	"Ctrl-L            draw again      Ctrl-Z  suspend   q  quit\n"
	"\n"
	"Press any key.\n";

/* Fills the rest of a line. */
static void put_rest(const struct top_screen *screen, int line, int column, enum style style,
		     const char *label)
{
	STRBUF(cells);

	glyphs_fit(&cells, screen->listing.glyphs, label, MIN(column - screen->terminal.width, 0));
	terminal_put(&screen->terminal, line, column, style, strbuf_text(&cells));
}

/* Returns the line after them. */
static int put_lines(const struct top_screen *screen, int line, int end, const char *text)
{
	for (; *text && line < end; text = strchr(text, '\n') + 1) {
		autofree char *label = xstrndup(text, strcspn(text, "\n"));

		put_rest(screen, line++, 0, STYLE_PLAIN, label);
	}
	return line;
}

static struct phrase spell_time(uint64_t time, uint64_t period)
{
	uint64_t seconds = time / SECOND;
	struct phrase clock = phrase_of("%" PRIu64 ":%02d:%02d", seconds / 3600,
					(int)(seconds / 60 % 60), (int)(seconds % 60));

	if (period % SECOND == 0)
		return clock;
	return phrase_of("%.*fs", period % MILLISECOND ? 6 : 3, (double)time / SECOND);
}

static struct phrase spell_motion(const struct top_screen *screen)
{
	if (screen->motion != MOTION_FOLLOWING)
		return phrase_of(screen->motion == MOTION_PAUSED ? "paused" : "playing");
	if (screen->view.history.is_complete)
		return phrase_of("ended");
	if (screen->subject->is_replay)
		return phrase_of("reading (%d%%)", (int)(screen->share_read * 100));
	return phrase_of("live");
}

/* The time, and a line that shows how far into the run that is. */
static void draw_time(const struct top_screen *screen, int line)
{
	const struct history *history = &screen->view.history;
	const struct glyphs *glyphs = screen->listing.glyphs;
	struct frames interval = history_interval(history, screen_frame(screen));
	uint64_t time = history_frame_end(history, interval.last);
	uint64_t frames = screen->is_cumulative ? 1 : interval.last + 1 - interval.first;
	STRBUF(text);

	strbuf_printf(&text, "%s %s", spell_motion(screen).text,
		      spell_time(time, history->period).text);
	if (screen->motion != MOTION_FOLLOWING)
		strbuf_printf(&text, " of %s", spell_time(history->elapsed, history->period).text);
	strbuf_printf(&text, "  %s %s  ",
		      screen->is_cumulative ? "cumulative, in steps of" : "interval of",
		      human_duration((double)(frames * history->period)).text);
	put_rest(screen, line, 0, STYLE_STRONG, text.bytes);
	if (screen->motion == MOTION_FOLLOWING && !screen->subject->is_replay)
		return;

	int column = (int)text.length, room = MAX(screen->terminal.width - column, 0);
	int passed = (int)((double)room * (double)time / (double)MAX(history->elapsed, 1));

	strbuf_truncate(&text, 0);
	glyphs_repeat(&text, glyphs->is_ascii ? "=" : "━", passed);
	glyphs_repeat(&text, glyphs->rule, room - passed);
	terminal_put(&screen->terminal, line, column, STYLE_GRAPH, text.bytes);
}

/* In the seconds that --from and --to take, rounded outwards. */
static void add_place_in_capture(struct strbuf *out, const struct top_screen *screen)
{
	const struct history *history = &screen->view.history;
	struct frames interval = history_interval(history, screen_frame(screen));
	uint64_t start = screen->is_cumulative ? 0 : interval.first * history->period;
	uint64_t from = (screen->origin + start) / 1000;
	uint64_t to = (screen->origin + history_frame_end(history, interval.last)) / 1000 + 1;

	strbuf_printf(out, "  from %" PRIu64 ".%06d to %" PRIu64 ".%06d", from / 1000000,
		      (int)(from % 1000000), to / 1000000, (int)(to % 1000000));
}

static int draw_header(const struct top_screen *screen)
{
	const struct history *history = &screen->view.history;
	struct query query = { history, .frame = screen_frame(screen),
			       .is_cumulative = screen->is_cumulative };
	bool has_lost = history_is_incomplete(history) ||
			history_activity(history, ACTIVITY_DROPS, ALL_FRAMES) ||
			history_activity(history, ACTIVITY_ERRORS, ALL_FRAMES);
	autofree char *title = xasprintf("dtracefs  %s", screen->subject->title);
	STRBUF(activity);

	put_rest(screen, 0, 0, STYLE_TITLE, title);
	draw_time(screen, 1);
	query_add_activity(&activity, &query, screen->subject->program);
	if (screen->subject->is_replay && screen->motion != MOTION_FOLLOWING)
		add_place_in_capture(&activity, screen);
	put_rest(screen, 2, 0, has_lost ? STYLE_WARNING : STYLE_PLAIN, activity.bytes);
	if (!screen->failure)
		return 3;

	autofree char *failure = xstrndup(screen->failure, strcspn(screen->failure, "\n"));

	put_rest(screen, 3, 0, STYLE_WARNING, failure);
	return 4;
}

static struct phrase tab_name(const struct series *series)
{
	return phrase_of(" @%.30s %s() %s", series->aggregation->name,
			 aggregating_function_name(series->aggregation->function),
			 series->is_incomplete ? "incomplete " : "");
}

static void draw_tabs(const struct top_screen *screen, int line)
{
	const struct series *all = screen->view.history.series.items;
	size_t first = screen->tab_index, needed = strlen(tab_name(&all[first]).text);
	int column = 0;

	while (first &&
	       (needed += strlen(tab_name(&all[first - 1]).text)) <= (size_t)screen->terminal.width)
		first--;
	for (size_t i = first; i < screen->view.history.series.count; i++) {
		struct phrase name = tab_name(&all[i]);

		put_rest(screen, line, column, STYLE_PLAIN, name.text);
		if (i == screen->tab_index && (int)strlen(name.text) <= screen->terminal.width)
			terminal_put(&screen->terminal, line, column, STYLE_TITLE, name.text);
		column += (int)strlen(name.text);
	}
}

static bool is_open(const struct top_screen *screen, const struct row *row)
{
	return table_find(&screen->open_rows, &row, sizeof(row)) != NULL;
}

static void add_open_frames(struct strbuf *out, const struct top_screen *screen, size_t index)
{
	const struct row *row = screen->listing.entries.items[index].row;

	if (is_open(screen, row))
		row_add_callers(out, screen->listing.query.series, row);
}

static int row_height(const struct top_screen *screen, size_t index)
{
	STRBUF(frames);
	int height = 1;

	add_open_frames(&frames, screen, index);
	for (size_t i = 0; i < frames.length; i++)
		height += frames.bytes[i] == '\n';
	return height;
}

static void scroll_to_cursor(const struct top_screen *screen, struct tab *tab, int height)
{
	size_t first = tab->cursor, count = screen->listing.entries.count;
	size_t wanted = MIN(tab->first_shown, count - MIN(count, (size_t)height));

	height -= row_height(screen, first);
	while (first > wanted && (height -= row_height(screen, first - 1)) >= 0)
		first--;
	tab->first_shown = first;
}

static int draw_row(const struct top_screen *screen, size_t index, bool is_chosen, int line,
		    int end)
{
	const struct listing *listing = &screen->listing;
	const struct row *row = listing->entries.items[index].row;
	STRBUF(text);

	listing_add_row(&text, listing, row, is_open(screen, row) ? "- " : "+ ");
	put_rest(screen, line, 0, is_chosen ? STYLE_CHOSEN : STYLE_PLAIN, text.bytes);

	int column = glyphs_width(listing->glyphs, text.bytes);

	strbuf_truncate(&text, 0);
	listing_add_sparkline(&text, listing, row);
	terminal_put(&screen->terminal, line, column, is_chosen ? STYLE_CHOSEN : STYLE_GRAPH,
		     text.bytes);
	strbuf_truncate(&text, 0);
	add_open_frames(&text, screen, index);
	return put_lines(screen, line + 1, end, text.bytes);
}

static void draw_rule(const struct top_screen *screen, int line, const char *name)
{
	STRBUF(text);

	glyphs_repeat(&text, screen->listing.glyphs->rule, 2);
	strbuf_printf(&text, " %s ", name);
	glyphs_repeat(&text, screen->listing.glyphs->rule,
		      screen->terminal.width - (int)strlen(name) - 4);
	put_rest(screen, line, 0, STYLE_PLAIN, text.bytes);
}

/* Under the table, which keeps a third of the lines if it needs them. Returns the table's end. */
static int draw_chosen(const struct top_screen *screen, const struct tab *tab, int line, int end)
{
	const struct listing *listing = &screen->listing;
	int table = (int)MIN(listing->entries.count, (size_t)(end - line + 2) / 3);
	int height = MIN(end - line - table, TALLEST_DISTRIBUTION);

	if (!aggregation_is_distribution(listing->query.series->aggregation) || height < 4)
		return end;
	end = (int)MIN((size_t)(end - height), line + listing->entries.count);
	draw_rule(screen, end,
		  screen->is_cumulative ? "distribution so far, and over time"
					: "distribution in this interval, and before it");
	screen_draw_distribution(screen, listing->entries.items[tab->cursor].row, end + 1,
				 height - 1);
	return end;
}

static void draw_table(struct top_screen *screen, struct tab *tab, int line, int end)
{
	const struct listing *listing = &screen->listing;
	STRBUF(heading);

	draw_tabs(screen, line++);
	listing_add_heading(&heading, listing);
	put_rest(screen, line++, 0, STYLE_HEADING, heading.bytes);
	if (!listing->entries.count) {
		put_rest(screen, line, 0, STYLE_PLAIN,
			 screen->filter.length ? "No row matches." : "No events yet.");
		return;
	}
	end = draw_chosen(screen, tab, line, end);
	screen->page_height = MAX(end - line, 1);
	scroll_to_cursor(screen, tab, screen->page_height);
	for (size_t i = tab->first_shown; i < listing->entries.count && line < end; i++)
		line = draw_row(screen, i, i == tab->cursor, line, end);
}

/* From the bottom up. Returns its first line. */
static int draw_pane(struct top_screen *screen, int line, int end)
{
	const struct history *history = &screen->view.history;
	size_t count = pane_count_before(&screen->pane,
					 screen->motion == MOTION_FOLLOWING
						 ? UINT64_MAX
						 : (screen_frame(screen) + 1) * history->period);
	size_t all = screen->pane.lines.count;

	if (!screen_shows_only_pane(screen)) {
		if (!all || screen->pane_size == PANE_HIDDEN || end - line < 3 * SMALL_PANE)
			return end;
		line = end - 1 - (int)MIN(all, SMALL_PANE - 1);
	}
	draw_rule(screen, line, "output");

	size_t shown = MIN(count, (size_t)(end - line - 1));

	screen->page_height = end - line - 1;
	screen->lines_back = MIN(screen->lines_back, count - shown);
	count -= screen->lines_back;
	for (size_t i = 0; i < shown; i++)
		put_rest(screen, line + 1 + (int)i, 0, STYLE_PLAIN,
			 screen->pane.lines.items[count - shown + i].text);
	return line;
}

static void draw_footer(const struct top_screen *screen, const struct tab *tab, int line)
{
	size_t count = tab ? screen->listing.entries.count : 0;
	struct phrase place = phrase_of(" %zu/%zu", count ? tab->cursor + 1 : 0, count);
	STRBUF(text);

	if (screen->is_typing || screen->filter.length)
		strbuf_printf(&text, "Filter: %s%s", strbuf_text(&screen->filter),
			      screen->is_typing ? "_" : "  (Esc clears)");
	else
		strbuf_printf(&text, "? help  q quit  Tab next  <> sort  / filter  c %s  Space %s",
			      screen->is_cumulative ? "interval" : "total",
			      screen->view.history.is_complete ? "play" : "pause");
	put_rest(screen, line, 0, STYLE_TITLE, text.bytes);
	terminal_put(&screen->terminal, line, screen->terminal.width - 1 - (int)strlen(place.text),
		     STYLE_TITLE, place.text);
}

static void draw_all(struct top_screen *screen)
{
	struct tab *tab = screen_tab(screen);
	int footer = screen->terminal.height - 1, line = draw_header(screen);

	if (screen->shows_help) {
		put_lines(screen, line + 1, footer, help);
	} else {
		int end = draw_pane(screen, line, footer);

		if (tab && end > line)
			draw_table(screen, tab, line, end);
	}
	draw_footer(screen, tab, footer);
}

void screen_draw(struct top_screen *screen)
{
	erase();
	if (screen->terminal.width < NARROWEST || screen->terminal.height < SHORTEST)
		put_rest(screen, 0, 0, STYLE_PLAIN, "Too small; q quits.");
	else
		draw_all(screen);
	refresh();
}
