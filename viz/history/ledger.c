#include "viz/history/ledger.h"

#include <string.h>
#include <sys/param.h>

enum {
	MOST_POINTS = 1 << 21,
	FEWEST_FRAMES = 10, /* that are kept apart, however many points they have */
	ROW_OVERHEAD = 64,
};

void ledger_init(struct ledger *ledger, const struct program *program, struct pace pace)
{
	*ledger = (struct ledger){
		.pace = pace,
		.period = pace.period,
		.activity = xcalloc(1, sizeof(struct row)),
		.room = program->options->aggsize,
	};
	vec_each(aggregation, &program->aggregations) {
		size_t size = sizeof(struct row) + (*aggregation)->key_count * sizeof(char *);

		vec_push(&ledger->series,
			 (struct series){ *aggregation, .by_labels.value_size = size });
	}
}

void ledger_free(struct ledger *ledger)
{
	vec_each(series, &ledger->series) {
		vec_each(row, &series->rows)
			vec_free(&(*row)->points);
		vec_free(&series->rows);
		table_free(&series->by_labels);
	}
	vec_free(&ledger->series);
	vec_free(&ledger->activity->points);
	free(ledger->activity);
}

bool aggregation_is_distribution(const struct aggregation *aggregation)
{
	enum aggregating_function function = aggregation->function;

	return function == AGG_QUANTIZE || function == AGG_LQUANTIZE || function == AGG_LLQUANTIZE;
}

/* The function by which its points combine. */
static enum aggregating_function function_of(const struct series *series)
{
	return aggregation_is_distribution(series->aggregation) ? AGG_COUNT
								: series->aggregation->function;
}

bool series_adds_up(const struct series *series)
{
	return function_of(series) == AGG_COUNT || function_of(series) == AGG_SUM;
}

/* The index of the first point that is not before this frame and bucket. */
static size_t place_of(const struct row *row, uint64_t frame, size_t bucket)
{
	size_t low = 0, high = row->points.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct point *point = &row->points.items[middle];

		if (point->frame < frame || (point->frame == frame && point->bucket < bucket))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_point(struct ledger *ledger, struct row *row, enum aggregating_function function,
		      struct point point)
{
	size_t place = place_of(row, point.frame, point.bucket), later = row->points.count - place;

	if (later && row->points.items[place].frame == point.frame &&
	    row->points.items[place].bucket == point.bucket) {
		tally_combine(function, &row->points.items[place].tally, &point.tally);
		return;
	}
	vec_push(&row->points, point);
	memmove(row->points.items + place + 1, row->points.items + place, later * sizeof(point));
	row->points.items[place] = point;
	ledger->point_count++;
}

static void add_counts(struct ledger *ledger, struct row *row, uint64_t frame,
		       const int64_t *counts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (counts[i])
			add_point(ledger, row, AGG_COUNT,
				  (struct point){ frame, i, { .count = counts[i] } });
}

static void merge_row(struct ledger *ledger, struct row *row, enum aggregating_function function,
		      uint64_t factor)
{
	__auto_type old = row->points;
	uint64_t oldest = MAX(ledger->first_frame, 1) - 1;

	memset(&row->points, 0, sizeof(row->points));
	vec_each(point, &old) {
		point->frame = MAX(point->frame / factor, oldest);
		add_point(ledger, row, function, *point);
	}
	vec_free(&old);
}

/* Makes one frame of every `factor`, and of all before the first. */
static void merge_frames(struct ledger *ledger, uint64_t factor)
{
	ledger->period *= factor;
	ledger->point_count = 0;
	merge_row(ledger, ledger->activity, AGG_COUNT, factor);
	vec_each(series, &ledger->series)
		vec_each(row, &series->rows)
			merge_row(ledger, *row, function_of(series), factor);
}

/* `latest` is the frame last added to, which a silence after it must not slide away. */
static void make_room(struct ledger *ledger, uint64_t latest)
{
	uint64_t period = pace_period(&ledger->pace, ledger->elapsed);

	if (period > ledger->period)
		merge_frames(ledger, period / ledger->period);

	uint64_t kept =
		ledger->pace.slides ? latest + 1 - ledger->first_frame : ledger_frame_count(ledger);
	bool is_crowded = ledger->point_count > MOST_POINTS && kept > FEWEST_FRAMES;

	if (ledger->pace.slides && (is_crowded || kept > 2 * ledger->pace.most_frames)) {
		ledger->first_frame += kept - MIN(kept / 2, ledger->pace.most_frames);
		merge_frames(ledger, 1);
	} else if (is_crowded) {
		merge_frames(ledger, period_after(ledger->period) / ledger->period);
	}
}

/* Moves `*labels` past the row's. NULL if the row is new and there is no room for it. */
static struct row *find_row(struct ledger *ledger, struct series *series, const char **labels)
{
	size_t key_count = series->aggregation->key_count;
	const char *start = *labels;

	for (size_t i = 0; i < key_count; i++)
		*labels += strlen(*labels) + 1;

	size_t size = *labels - start;
	struct row *row = table_find(&series->by_labels, start, size);

	if (row || ledger->room < (int64_t)size + ROW_OVERHEAD)
		return row;
	ledger->room -= (int64_t)size + ROW_OVERHEAD;
	row = table_insert(&series->by_labels, start, size, NULL);
	start = table_key(&series->by_labels, row, NULL);
	for (size_t i = 0; i < key_count; i++, start += strlen(start) + 1)
		row->keys[i] = start;
	vec_push(&series->rows, row);
	return row;
}

static void add_cell(struct ledger *ledger, const struct series *series, struct row *row,
		     uint64_t frame, const struct snapshot_cell *cell)
{
	size_t bucket_count = series->column.histogram->bucket_count;
	struct point point = { .frame = frame };

	if (!cell->buckets)
		tally_combine(function_of(series), &point.tally, cell->tally);
	if (!row) {
		ledger->drops += point.tally.count;
		for (size_t i = 0; cell->buckets && i < bucket_count; i++)
			ledger->drops += cell->buckets[i];
	} else if (cell->buckets) {
		add_counts(ledger, row, frame, cell->buckets, bucket_count);
	} else {
		add_point(ledger, row, function_of(series), point);
	}
}

void ledger_add(struct ledger *ledger, const struct sample *sample)
{
	/* END may add to a frame that is just over. */
	uint64_t time = MIN(sample->from, MAX(sample->to, 1) - 1);
	uint64_t frame = ledger->pace.most_frames ? time / ledger->period : 0;

	add_counts(ledger, ledger->activity, frame, (const int64_t *)sample->activity,
		   ACTIVITY_KINDS);
	for (size_t i = 0; i < sample->gains.count; i++) {
		const struct aggregation_snapshot *snapshot = sample->gains.items[i].snapshot;
		const char *labels = strbuf_text(&sample->gains.items[i].labels);
		struct series *series = &ledger->series.items[i];

		series->column = snapshot->columns[0];
		for (size_t row = 0; row < snapshot->row_count; row++)
			add_cell(ledger, series, find_row(ledger, series, &labels), frame,
				 snapshot->rows[row].cells);
	}
	ledger->elapsed = sample->to;
	ledger->is_complete = sample->is_last;
	if (ledger->pace.most_frames)
		make_room(ledger, frame);
}

uint64_t ledger_frame_count(const struct ledger *ledger)
{
	if (ledger->is_complete)
		return (MAX(ledger->elapsed, 1) - 1) / ledger->period + 1;
	return ledger->elapsed / ledger->period;
}

uint64_t ledger_frame_end(const struct ledger *ledger, uint64_t frame)
{
	return frame < ledger->elapsed / ledger->period ? (frame + 1) * ledger->period
							: ledger->elapsed;
}

uint64_t ledger_activity(const struct ledger *ledger, enum activity kind, struct frames frames)
{
	int64_t counts[ACTIVITY_KINDS] = { [ACTIVITY_DROPS] = (int64_t)ledger->drops };

	row_add_buckets(ledger->activity, frames, counts);
	return counts[kind];
}

const struct point *row_points(const struct row *row, struct frames frames,
			       const struct point **end)
{
	*end = row->points.count ? row->points.items + place_of(row, frames.last, SIZE_MAX) : NULL;
	return row->points.count ? row->points.items + place_of(row, frames.first, 0) : NULL;
}

bool row_value(const struct series *series, const struct row *row, struct frames frames,
	       int64_t *value)
{
	const struct point *end, *first = row_points(row, frames, &end);
	enum aggregating_function function = function_of(series);
	struct tally tally = { 0 };

	for (const struct point *point = first; point != end; point++)
		tally_combine(function, &tally, &point->tally);
	*value = tally_result(function, &tally);
	return first != end;
}

int64_t row_total(const struct series *series, const struct row *row)
{
	int64_t value;

	row_value(series, row, ALL_FRAMES, &value);
	return snapshot_normalized(&series->column, value);
}

void row_add_buckets(const struct row *row, struct frames frames, int64_t *buckets)
{
	const struct point *end;

	for (const struct point *point = row_points(row, frames, &end); point != end; point++)
		add_wrapping(&buckets[point->bucket], point->tally.count);
}
