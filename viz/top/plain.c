/* plain.c - --top where there is no screen. */
#include <unistd.h>

#include "dcore/format/render.h"
#include "viz/file.h"
#include "viz/text/human.h"
#include "viz/top/listing.h"
#include "viz/top/top.h"

enum {
	PLAIN_WIDTH = 132,
	ROWS_IN_A_FRAME = 20
};

struct plain_view {
	struct view view;
	const struct program *program;
	FILE *out;
};

static void end_line(struct strbuf *out)
{
	while (out->length && out->bytes[out->length - 1] == ' ')
		strbuf_truncate(out, out->length - 1);
	strbuf_putc(out, '\n');
}

static void add_table(struct strbuf *out, const struct query *query)
{
	struct listing listing = { .glyphs = glyphs_choose() };
	autofree char *name = human_aggregation(query->series->aggregation);

	listing_build(&listing, query, PLAIN_WIDTH);
	strbuf_printf(out, "%s%s\n", name,
		      query->series->is_incomplete ? "  (" INCOMPLETE ")" : "");
	listing_add_heading(out, &listing);
	end_line(out);
	for (size_t i = 0; i < listing.entries.count; i++) {
		const struct row *row = listing.entries.items[i].row;

		if (i == ROWS_IN_A_FRAME && !query->is_cumulative) {
			strbuf_printf(out, "and %zu more\n", listing.entries.count - i);
			break;
		}
		listing_add_row(out, &listing, row, "");
		listing_add_sparkline(out, &listing, row);
		end_line(out);
		row_add_callers(out, query->series, row);
	}
	listing_free(&listing);
}

static void add_frame(struct strbuf *out, const struct plain_view *plain, uint64_t frame,
		      bool is_cumulative)
{
	const struct history *history = &plain->view.history;
	struct frames interval = history_interval(history, frame);
	struct query query = { history, .frame = frame, .is_cumulative = is_cumulative,
			       .filter = "" };

	strbuf_printf(out, "\n%s %.9gs  ", is_cumulative ? "total of" : "at",
		      (double)history_frame_end(history, frame) / SECOND);
	if (!is_cumulative && interval.first < frame)
		strbuf_printf(out, "since %.9gs  ",
			      (double)(interval.first * history->period) / SECOND);
	query_add_activity(out, &query, plain->program);
	end_line(out);
	vec_each(series, &history->series) {
		query.series = series;
		query.sort_column = series->aggregation->key_count + is_cumulative;
		add_table(out, &query);
	}
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	struct plain_view *plain = CONTAINER_OF(view, struct plain_view, view);
	struct renderer text = { 0 };
	uint64_t frame = history_interval(&view->history, sample->from / view->history.period).last;

	if (isatty(fileno(plain->out)))
		render_for_terminal(&text, strbuf_text(&sample->text), sample->text.length);
	else
		strbuf_add(&text.out, strbuf_text(&sample->text), sample->text.length);
	if (sample->is_last)
		add_frame(&text.out, plain, history_frame_count(&view->history) - 1, true);
	else if (frame < history_frame_count(&view->history))
		add_frame(&text.out, plain, frame, false);

	int result = file_append(plain->out, &text.out, diag);

	strbuf_free(&text.out);
	return result;
}

struct view *top_plain_create(const struct subject *subject, FILE *out)
{
	struct plain_view *plain =
		view_create(sizeof(*plain), subject, (struct pace){ SECOND, 60, .slides = true });

	plain->view.update = update;
	plain->program = subject->program;
	plain->out = out;
	return &plain->view;
}
