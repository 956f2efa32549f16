/* screen.c - the life of the full-screen view, and where in time it is. */
#include "viz/top/screen.h"

#include <curses.h>
#include <sys/param.h>
#include <unistd.h>

#include "viz/top/top.h"

enum {
	MOST_FRAMES = 300,
	DRAWING_SHARE = 5,		  /* it may take one part in this many of the time */
	REDRAW_PERIOD = 150 * MILLISECOND /* of a replay that is loading or playing */
};

static struct top_screen *screen_of(struct view *view)
{
	return CONTAINER_OF(view, struct top_screen, view);
}

uint64_t screen_last_frame(const struct top_screen *screen)
{
	uint64_t count = history_frame_count(&screen->view.history);

	return count - !!count;
}

uint64_t screen_frame(const struct top_screen *screen)
{
	const struct history *history = &screen->view.history;
	uint64_t last = screen_last_frame(screen);

	if (screen->motion == MOTION_FOLLOWING)
		return last;

	uint64_t frame = MAX(screen->time / history->period, history->first_frame);

	return MIN(history_interval(history, frame).last, last);
}

void screen_seek(struct top_screen *screen, int64_t frame)
{
	uint64_t last = screen_last_frame(screen);

	screen->time = MIN((uint64_t)MAX(frame, 0), last) * screen->view.history.period;
	screen->motion = MOTION_PAUSED;
	screen->listing_is_stale = true;
}

/* A table that is sorted by its rate or its total goes over to the other. */
void screen_set_cumulative(struct top_screen *screen, bool is_cumulative)
{
	vec_each(series, &screen->view.history.series) {
		struct tab *tab = &screen->tabs[series->aggregation->index];
		size_t rate = series->aggregation->key_count + FIGURE_RATE;
		size_t total = series->aggregation->key_count + FIGURE_TOTAL;

		if (tab->sort_column == rate || tab->sort_column == total)
			tab->sort_column = is_cumulative ? total : rate;
	}
	screen->is_cumulative = is_cumulative;
	screen->listing_is_stale = true;
}

bool screen_shows_only_pane(const struct top_screen *screen)
{
	return !screen->view.history.series.count || screen->pane_size == PANE_WHOLE;
}

struct tab *screen_tab(struct top_screen *screen)
{
	const struct history *history = &screen->view.history;
	struct tab *tab = &screen->tabs[screen->tab_index];
	struct listing *listing = &screen->listing;

	if (!history->series.count || !history_frame_count(history))
		return NULL;
	if (!screen->listing_is_stale)
		return tab;
	listing_build(listing,
		      &(struct query){ history, &history->series.items[screen->tab_index],
				       screen_frame(screen), screen->is_cumulative,
				       tab->sort_column, tab->is_inverted,
				       strbuf_text(&screen->filter) },
		      screen->terminal.width);
	vec_each(entry, &listing->entries)
		if (entry->row == tab->chosen)
			tab->cursor = entry - listing->entries.items;
	tab->cursor = MIN(tab->cursor, MAX(listing->entries.count, 1) - 1);
	screen->listing_is_stale = false;
	return tab;
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	struct top_screen *screen = screen_of(view);

	if (!screen->terminal.screen && !screen->has_quit &&
	    terminal_open(&screen->terminal, diag) < 0) {
		screen->has_quit = true;
		return -1;
	}
	screen->share_read = sample->share_read;
	screen->origin = sample->origin;

	size_t added = pane_add(&screen->pane, sample);

	if (screen->lines_back && screen->motion == MOTION_FOLLOWING)
		screen->lines_back += added;
	screen->listing_is_stale = true;
	if (sample->is_last && screen->motion == MOTION_FOLLOWING)
		screen_set_cumulative(screen, true);
	return 0;
}

static void play(struct top_screen *screen)
{
	uint64_t next = screen_frame(screen) + 1;

	screen_seek(screen, (int64_t)next);
	screen->motion = next < screen_last_frame(screen) ? MOTION_PLAYING : MOTION_FOLLOWING;
}

/* A table that is slow to sort is drawn less often, or samples would wait for it. */
static void redraw(struct top_screen *screen)
{
	uint64_t start = pace_clock();

	screen_draw(screen);

	uint64_t cost = pace_clock() - start;

	screen->redraw_at = start + MAX(REDRAW_PERIOD, DRAWING_SHARE * cost);
}

static int poll_input(struct view *view, const char *failure)
{
	struct top_screen *screen = screen_of(view);
	bool is_due = pace_clock() >= screen->redraw_at, was_pressed = false;

	if (!screen->terminal.screen)
		return -1;
	for (int key; !screen->has_quit && (key = terminal_read_key(&screen->terminal)) != ERR;
	     was_pressed = true)
		screen_press(screen, key);
	if (screen->has_quit || *screen->subject->interrupted) {
		screen->has_quit = true;
		terminal_close(&screen->terminal);
		if (!*screen->subject->interrupted)
			kill(getpid(), SIGINT);
		return -1;
	}
	screen->failure = failure;
	if (is_due && screen->motion == MOTION_PLAYING)
		play(screen);
	if (is_due || was_pressed)
		redraw(screen);
	return fileno(screen->terminal.keyboard);
}

static void while_waiting(struct view *view)
{
	if (*screen_of(view)->subject->interrupted)
		terminal_unblock();
}

static void close_screen(struct view *view)
{
	struct top_screen *screen = screen_of(view);

	terminal_close(&screen->terminal);
	terminal_release_signals(&screen->terminal);
	listing_free(&screen->listing);
	pane_free(&screen->pane);
	table_free(&screen->open_rows);
	strbuf_free(&screen->filter);
	free(screen->tabs);
}

struct view *top_screen_create(const struct subject *subject)
{
	struct pace pace = { subject->is_replay ? MILLISECOND : SECOND, MOST_FRAMES,
			     !subject->is_replay };
	struct top_screen *screen = view_create(sizeof(*screen), subject, pace);

	screen->view.update = update;
	screen->view.poll_input = poll_input;
	screen->view.while_waiting = while_waiting;
	screen->view.close = close_screen;
	screen->subject = subject;
	screen->open_rows = TABLE_OF(char);
	screen->listing.glyphs = glyphs_choose();
	screen->listing_is_stale = true;
	screen->tabs = xcalloc(subject->program->aggregations.count + 1, sizeof(struct tab));
	vec_each(aggregation, &subject->program->aggregations)
		screen->tabs[(*aggregation)->index].sort_column = (*aggregation)->key_count;
	terminal_claim_signals(&screen->terminal);
	return &screen->view;
}
