#include "viz/view.h"

void *view_create(size_t size, const struct subject *subject, struct pace pace)
{
	struct view *view = xcalloc(1, size);

	pace.period = (uint64_t)subject->program->options->viewrate ?: pace.period;
	history_init(&view->history, subject->program, pace);
	return view;
}

void view_free(struct view *view)
{
	if (view->close)
		view->close(view);
	history_free(&view->history);
	free(view);
}
