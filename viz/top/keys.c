/* keys.c - what each key does. draw.c has the help that lists them. */
#include <curses.h>
#include <limits.h>
#include <sys/param.h>

#include "viz/top/screen.h"

enum {
	ESCAPE = 27,
	DELETE = 127,
	CONTROL_L = 12,
	SEEK_STEPS = 10
};

/* Returns false for a key that is not part of typing. */
static bool type_filter(struct top_screen *screen, int key)
{
	struct strbuf *filter = &screen->filter;
	size_t length = filter->length;

	if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (filter->bytes[--length] & 0xc0) == 0x80)
			;
		strbuf_truncate(filter, length);
	} else if (key == '\r' || key == '\n' || key == KEY_ENTER) {
		screen->is_typing = false;
	} else if (key >= ' ' && key <= UCHAR_MAX) {
		strbuf_putc(filter, (char)key);
	} else {
		return false;
	}
	return true;
}

static void move_cursor(struct top_screen *screen, struct tab *tab, int64_t distance)
{
	int64_t last = (int64_t)screen->listing.entries.count - 1;

	tab->cursor = MAX(0, MIN((int64_t)tab->cursor + distance, last));
	tab->chosen = tab->cursor ? screen->listing.entries.items[tab->cursor].row : NULL;
}

static void fold(struct top_screen *screen, struct tab *tab)
{
	bool is_new;

	if (!screen->listing.entries.count)
		return;
	tab->chosen = screen->listing.entries.items[tab->cursor].row;

	void *mark = table_insert(&screen->open_rows, &tab->chosen, sizeof(tab->chosen), &is_new);

	if (!is_new)
		table_remove(&screen->open_rows, mark);
}

static size_t cycle(size_t index, size_t count, bool forward)
{
	return (index + (forward ? 1 : count - 1)) % count;
}

static void sort_by(struct top_screen *screen, struct tab *tab, size_t column, bool is_inverted)
{
	*tab = (struct tab){ .sort_column = column, .is_inverted = is_inverted };
	screen->listing_is_stale = true;
}

/* In lines down; 0 for a key that does not move. */
static int distance_of(const struct top_screen *screen, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
	case 'b':
		return -screen->page_height;
	case KEY_NPAGE:
	case 'f':
		return screen->page_height;
	case KEY_HOME:
	case 'g':
		return INT_MIN;
	case KEY_END:
	case 'G':
		return INT_MAX;
	default:
		return 0;
	}
}

static void scroll_pane(struct top_screen *screen, int distance)
{
	int64_t back = (int64_t)screen->lines_back - distance;
	int64_t most = (int64_t)screen->pane.lines.count - screen->page_height;

	screen->lines_back = MAX(MIN(back, most), 0);
}

static void press_in_table(struct top_screen *screen, struct tab *tab, int key)
{
	if (distance_of(screen, key))
		return move_cursor(screen, tab, distance_of(screen, key));
	switch (key) {
	case '\r':
	case '\n':
	case KEY_ENTER:
		return fold(screen, tab);
	case '<':
	case '>':
	case KEY_F(6):
		return sort_by(screen, tab,
			       cycle(tab->sort_column,
				     series_column_count(screen->listing.query.series), key != '<'),
			       false);
	case 'I':
		return sort_by(screen, tab, tab->sort_column, !tab->is_inverted);
	case '\t':
	case KEY_BTAB:
		screen->tab_index =
			cycle(screen->tab_index, screen->view.history.series.count, key == '\t');
		screen->listing_is_stale = true;
	}
}

static void pause_or_go(struct top_screen *screen)
{
	bool is_at_end = screen_frame(screen) == screen_last_frame(screen);

	if (screen->view.history.is_complete && screen->motion != MOTION_PLAYING) {
		screen_seek(screen, is_at_end ? 0 : (int64_t)screen_frame(screen));
		screen->motion = MOTION_PLAYING;
	} else if (screen->motion == MOTION_PAUSED) {
		screen->motion = MOTION_FOLLOWING;
	} else {
		screen_seek(screen, (int64_t)screen_frame(screen));
	}
}

static bool press_in_time(struct top_screen *screen, int key)
{
	int64_t frame = (int64_t)screen_frame(screen),
		first = (int64_t)screen->view.history.first_frame;
	int64_t start = (int64_t)history_interval(&screen->view.history, frame).first;
	int64_t span = (int64_t)screen_last_frame(screen) + 1 - first;
	int64_t leap = MAX(span / SEEK_STEPS, 1);

	if (key == KEY_LEFT || key == KEY_RIGHT)
		screen_seek(screen, key == KEY_LEFT ? start - 1 : frame + 1);
	else if (key == '[' || key == ']')
		screen_seek(screen, key == '[' ? start - leap : frame + leap);
	else if (key >= '0' && key <= '9')
		screen_seek(screen, first + span * (key - '0') / SEEK_STEPS);
	else if (key == '$')
		screen->motion = MOTION_FOLLOWING;
	else if (key == ' ')
		pause_or_go(screen);
	else
		return false;
	return true;
}

static bool press_anywhere(struct top_screen *screen, int key)
{
	switch (key) {
	case 'q':
	case KEY_F(10):
		screen->has_quit = true;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		screen->shows_help = true;
		break;
	case '/':
	case KEY_F(4):
		screen->is_typing = true;
		break;
	case ESCAPE:
		screen->is_typing = false;
		strbuf_truncate(&screen->filter, 0);
		break;
	case 'c':
		screen_set_cumulative(screen, !screen->is_cumulative);
		break;
	case 'o':
		screen->pane_size = cycle(screen->pane_size, PANE_SIZES, true);
		screen->lines_back = 0;
		break;
	default:
		return false;
	}
	return true;
}

void screen_press(struct top_screen *screen, int key)
{
	if (key == KEY_EXIT) {
		screen->has_quit = true;
	} else if (key == KEY_RESIZE || key == CONTROL_L) {
		clearok(curscr, true);
		screen->listing_is_stale = true;
	} else if (screen->shows_help) {
		screen->shows_help = false;
	} else if ((screen->is_typing && type_filter(screen, key)) || press_anywhere(screen, key) ||
		   press_in_time(screen, key)) {
		screen->listing_is_stale = true;
	} else if (screen_shows_only_pane(screen)) {
		scroll_pane(screen, distance_of(screen, key));
	} else if (screen_tab(screen)) {
		press_in_table(screen, screen_tab(screen), key);
	}
}
