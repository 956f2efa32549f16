/* terminal.h - ncurses on a thread of its own: opening, signals, styles, and putting all back. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "dcore/base/diag.h"
#include "viz/top/glyphs.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_TITLE,
	STYLE_HEADING,
	STYLE_CHOSEN,
	STYLE_WARNING,
	STYLE_GRAPH,
	STYLE_HEAT, /* the first of SHADE_LEVELS */
	STYLES = STYLE_HEAT + SHADE_LEVELS
};

struct terminal {
	struct screen *screen; /* NULL while it is closed */
	FILE *keyboard;
	bool has_colour;
	int width, height;
	sigset_t mask_before;
	struct sigaction stop_before, quit_before;
};

/* Whether standard output is a terminal that can move its cursor. */
bool terminal_has_screen(void);

/* These two are for the tracing thread, which must leave Ctrl-Z and resizing to the screen's. */
void terminal_claim_signals(struct terminal *terminal);
void terminal_release_signals(struct terminal *terminal);

int terminal_open(struct terminal *terminal, struct diag *diag);
void terminal_close(struct terminal *terminal);
/* For any thread. A terminal that takes nothing for two seconds loses what it has not shown. */
void terminal_unblock(void);
/* The next key, or ERR. KEY_RESIZE also follows Ctrl-Z. KEY_EXIT: the terminal has gone. */
int terminal_read_key(struct terminal *terminal);
/* `cells` must have come through glyphs_fit(), or be the program's own. */
void terminal_put(const struct terminal *terminal, int line, int column, enum style style,
		  const char *cells);
