/*
 * view.h - one way to show the history of a run's aggregations, such as --top or --heatmap.
 *
 * The viewer keeps each view's history and calls its hooks on a thread of their own,
 * so a view may be slow, or block, without costing the run a record.
 */
#pragma once

#include <signal.h>

#include "viz/history/history.h"

/* What a view is told of the run. */
struct subject {
	const struct program *program;
	const char *title; /* a label */
	bool is_replay;
	const volatile sig_atomic_t *interrupted;
	bool has_times; /* and not stand-ins for them */
};

struct view {
	struct history history;
	bool has_failed;
	/* May be NULL. The history has taken the sample in. A failure ends it and the run. */
	int (*update)(struct view *view, const struct sample *sample, struct diag *diag);
	/*
	 * May be NULL. Called several times a second, and when the last call's result is readable.
	 * Returns the descriptor that the view waits on, or -1 if it need not outlast the run.
	 */
	int (*poll_input)(struct view *view, const char *failure);
	/* May be NULL. Called repeatedly on the tracing thread, while that waits for views. */
	void (*while_waiting)(struct view *view);
	/* May be NULL. Frees what it holds apart from its history and itself. */
	void (*close)(struct view *view);
};

/* `size` is that of a struct that starts with the view. -x viewrate overrides the pace's period. */
void *view_create(size_t size, const struct subject *subject, struct pace pace);
void view_free(struct view *view);
