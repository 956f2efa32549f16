/* folded.c - a line for each row: its levels between semicolons, a space, and its value. */
#include <inttypes.h>
#include <string.h>

#include "viz/file.h"
#include "viz/formats/formats.h"
#include "viz/history/levels.h"

struct folded_view {
	struct view view;
	FILE *out;
};

static void add_level(struct strbuf *line, const struct level *level)
{
	strbuf_puts(line, line->length ? ";" : "");
	for (size_t i = 0; i < level->length; i++)
		if (level->text[i] == ';')
			strbuf_puts(line, "\\073");
		else
			strbuf_putc(line, level->text[i]);
}

static char *fold(const struct series *series, const struct row *row, bool is_named)
{
	level_list levels = { 0 };
	STRBUF(line);

	row_levels(series, row, &levels);
	if (is_named || !levels.count)
		strbuf_printf(&line, "@%s", series->aggregation->name);
	vec_each(level, &levels)
		add_level(&line, level);
	vec_free(&levels);
	strbuf_printf(&line, " %" PRId64 "\n", row_total(series, row));
	return strbuf_take(&line);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	VEC(char *) lines = { 0 };
	STRBUF(text);

	if (!sample->is_last)
		return 0;
	vec_each(series, &view->history.series)
		vec_each(row, &series->rows)
			vec_push(&lines, fold(series, *row, view->history.series.count > 1));
	if (lines.count)
		qsort(lines.items, lines.count, sizeof(*lines.items), compare_lines);
	if (history_is_incomplete(&view->history) ||
	    history_activity(&view->history, ACTIVITY_DROPS, ALL_FRAMES))
		strbuf_puts(&text, "# " INCOMPLETE "\n");
	vec_each(line, &lines) {
		strbuf_puts(&text, *line);
		free(*line);
	}
	vec_free(&lines);
	return file_append(CONTAINER_OF(view, struct folded_view, view)->out, &text, diag);
}

struct view *folded_view_create(const struct subject *subject, FILE *out)
{
	struct folded_view *folded =
		view_create(sizeof(*folded), subject, (struct pace){ .period = SECOND });

	folded->view.update = update;
	folded->out = out;
	return &folded->view;
}
