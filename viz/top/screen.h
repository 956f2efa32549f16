/* screen.h - the state of the full-screen view, for the files that make it up. */
#pragma once

#include "viz/top/listing.h"
#include "viz/top/pane.h"
#include "viz/top/terminal.h"
#include "viz/view.h"

/* What the user has done with one aggregation. */
struct tab {
	size_t sort_column;
	bool is_inverted;
	size_t cursor, first_shown;
	const struct row *chosen; /* which the cursor stays on as rows move; or NULL */
};

enum motion {
	MOTION_FOLLOWING, /* the newest frame */
	MOTION_PAUSED,
	MOTION_PLAYING, /* through a replay, a frame at a time */
};

struct top_screen {
	struct view view;
	const struct subject *subject;
	struct terminal terminal;
	double share_read;
	uint64_t origin;     /* as in a sample */
	const char *failure; /* of the run */

	struct tab *tabs;
	size_t tab_index;
	enum motion motion;
	uint64_t time; /* in the frame that is shown, whose number changes as frames merge */
	bool is_cumulative, is_typing, shows_help, has_quit;
	enum {
		PANE_SMALL,
		PANE_WHOLE,
		PANE_HIDDEN,
		PANE_SIZES
	} pane_size;
	struct strbuf filter;
	struct table open_rows; /* by address */
	struct pane pane;
	size_t lines_back; /* how far the whole pane is scrolled from its latest line */

	struct listing listing;
	bool listing_is_stale;
	uint64_t redraw_at;
	int page_height;
};

/* screen.c */
/* Both are 0 until a frame is over. */
uint64_t screen_last_frame(const struct top_screen *screen);
uint64_t screen_frame(const struct top_screen *screen);
void screen_seek(struct top_screen *screen, int64_t frame);
void screen_set_cumulative(struct top_screen *screen, bool is_cumulative);
/* Whether the output pane has the place of the table. */
bool screen_shows_only_pane(const struct top_screen *screen);
/* Brings the listing up to date. NULL if there is no table to show. */
struct tab *screen_tab(struct top_screen *screen);

/* keys.c */
void screen_press(struct top_screen *screen, int key);

/* draw.c */
void screen_draw(struct top_screen *screen);

/* distribution.c: a row's bars and heat map, in these lines. */
void screen_draw_distribution(const struct top_screen *screen, struct row *row, int first_line,
			      int height);
