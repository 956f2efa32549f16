#include "viz/history/history.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
	MOST_POINTS = 1 << 21,
	FEWEST_FRAMES = 10, /* that are kept apart, however many points they have */
	ROW_OVERHEAD = 64,
};

void history_init(struct history *history, const struct program *program, struct pace pace)
{
	*history = (struct history){
		.pace = pace,
		.period = pace.period,
		.activity = xcalloc(1, sizeof(struct row)),
		.room = program->options->aggsize,
	};
	vec_each(aggregation, &program->aggregations) {
		size_t size = sizeof(struct row) + (*aggregation)->key_count * sizeof(char *);

		vec_push(&history->series,
			 (struct series){ *aggregation, .by_labels.value_size = size });
	}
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

static bool needs_tally(enum aggregating_function function)
{
	return function == AGG_AVG || function == AGG_STDDEV;
}

static struct tally tally_of(enum aggregating_function function, const struct point *point)
{
	if (needs_tally(function))
		return *point->tally;
	return (struct tally){ function == AGG_COUNT ? point->amount : 1, .value = point->amount };
}

static void free_points(struct row *row, enum aggregating_function function)
{
	if (needs_tally(function))
		vec_each(point, &row->points)
			free(point->tally);
	vec_free(&row->points);
}

void history_free(struct history *history)
{
	vec_each(series, &history->series) {
		vec_each(row, &series->rows)
			free_points(*row, function_of(series));
		vec_free(&series->rows);
		table_free(&series->by_labels);
	}
	vec_free(&history->series);
	vec_free(&history->long_intervals);
	free_points(history->activity, AGG_COUNT);
	free(history->activity);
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

/* Most rows have few points, so they get little room to spare. */
static struct point *insert_point(struct row *row, size_t place)
{
	if (row->points.count == row->points.capacity) {
		row->points.capacity += row->points.capacity / 2 + 1;
		row->points.items =
			xrealloc(row->points.items, row->points.capacity * sizeof(struct point));
	}

	struct point *point = row->points.items + place;

	memmove(point + 1, point, (row->points.count++ - place) * sizeof(*point));
	return point;
}

static void add_point(struct history *history, struct row *row, enum aggregating_function function,
		      uint64_t frame, size_t bucket, struct tally tally)
{
	size_t place = place_of(row, frame, bucket);
	struct point *point;

	if (place < row->points.count && row->points.items[place].frame == frame &&
	    row->points.items[place].bucket == bucket) {
		point = &row->points.items[place];

		struct tally earlier = tally_of(function, point);

		tally_combine(function, &tally, &earlier);
	} else {
		point = insert_point(row, place);
		*point = (struct point){ frame, bucket,
					 .tally = needs_tally(function) ? xmalloc(sizeof(tally))
									: NULL };
		history->point_count++;
	}
	if (needs_tally(function))
		*point->tally = tally;
	else
		point->amount = function == AGG_COUNT ? tally.count : tally.value;
}

static void merge_row(struct history *history, struct row *row, enum aggregating_function function,
		      uint64_t factor)
{
	struct row old = { .points = row->points };
	uint64_t oldest = MAX(history->first_frame, 1) - 1;

	memset(&row->points, 0, sizeof(row->points));
	vec_each(point, &old.points)
		add_point(history, row, function, MAX(point->frame / factor, oldest), point->bucket,
			  tally_of(function, point));
	free_points(&old, function);
}

static void add_long_interval(struct history *history, struct frames frames)
{
	if (frames.first == frames.last || frames.last < history->first_frame)
		return;
	if (history->long_intervals.count &&
	    vec_last(&history->long_intervals)->last >= frames.first)
		vec_last(&history->long_intervals)->last = frames.last;
	else
		vec_push(&history->long_intervals, frames);
}

static void merge_long_intervals(struct history *history, uint64_t factor)
{
	__auto_type old = history->long_intervals;

	memset(&history->long_intervals, 0, sizeof(old));
	vec_each(frames, &old)
		add_long_interval(history,
				  (struct frames){ frames->first / factor, frames->last / factor });
	vec_free(&old);
}

/* Makes one frame of every `factor`, and of all before the first. */
static void merge_frames(struct history *history, uint64_t factor)
{
	history->period *= factor;
	history->point_count = 0;
	merge_long_intervals(history, factor);
	merge_row(history, history->activity, AGG_COUNT, factor);
	vec_each(series, &history->series)
		vec_each(row, &series->rows)
			merge_row(history, *row, function_of(series), factor);
}

/* It keeps whole intervals, and one that is over. */
static void slide(struct history *history, uint64_t first)
{
	uint64_t last_over = MAX(history_frame_count(history), 1) - 1;

	first = history_interval(history, MIN(first, last_over)).first;
	if (first <= history->first_frame)
		return;
	history->first_frame = first;
	merge_frames(history, 1);
}

/* `latest` is the frame last added to, which a silence after it must not slide away. */
static void make_room(struct history *history, uint64_t latest)
{
	uint64_t period = pace_period(&history->pace, history->elapsed);

	if (period > history->period)
		merge_frames(history, period / history->period);

	uint64_t kept = history->pace.slides ? latest + 1 - history->first_frame
					     : history_frame_count(history);
	bool is_crowded = history->point_count > MOST_POINTS && kept > FEWEST_FRAMES;

	if (history->pace.slides && (is_crowded || kept > 2 * history->pace.most_frames)) {
		slide(history, latest + 1 - MIN(kept / 2, history->pace.most_frames));
	} else if (is_crowded) {
		merge_frames(history, period_after(history->period) / history->period);
	}
}

/* Moves `*labels` past the row's. NULL if the row is new and there is no room for it. */
static struct row *find_row(struct history *history, struct series *series, const char **labels)
{
	size_t key_count = series->aggregation->key_count;
	const char *start = *labels;

	for (size_t i = 0; i < key_count; i++)
		*labels += strlen(*labels) + 1;

	size_t size = *labels - start;
	struct row *row = table_find(&series->by_labels, start, size);

	if (row || history->room < (int64_t)size + ROW_OVERHEAD)
		return row;
	history->room -= (int64_t)size + ROW_OVERHEAD;
	row = table_insert(&series->by_labels, start, size, NULL);
	start = table_key(&series->by_labels, row, NULL);
	for (size_t i = 0; i < key_count; i++, start += strlen(start) + 1)
		row->keys[i] = start;
	vec_push(&series->rows, row);
	return row;
}

static void add_gains(struct history *history, struct series *series, const struct gains *gains,
		      uint64_t frame, const char **labels)
{
	bool is_distribution = aggregation_is_distribution(series->aggregation);
	const struct tally *gained;

	series->column = (struct snapshot_column){ series->aggregation, gains->histogram,
						   .divisor = gains->divisor };
	series->has_rough_sums = gains->has_rough_totals;
	series->is_incomplete |= gains->is_incomplete;
	table_each(gained, &gains->rows.rows) {
		struct row *row = find_row(history, series, labels);
		struct tally tally = { 0 };

		tally_combine(function_of(series), &tally, gained);
		series->has_fallen |= tally.count < 0 || tally.value < 0;
		series->is_incomplete |= !row;
		if (!row)
			history->drops += tally.count;
		else if (tally.count || !is_distribution)
			add_point(history, row, function_of(series), frame,
				  gains_bucket(gains, gained), tally);
		if (row && is_distribution)
			row->sum = int128_add(row->sum, gained->total);
	}
}

static uint64_t frame_at(const struct history *history, uint64_t time)
{
	return history->pace.most_frames ? time / history->period : 0;
}

void history_add(struct history *history, const struct sample *sample)
{
	/* END may add to a frame that is just over. */
	uint64_t end = MAX(sample->to, 1) - 1, first = frame_at(history, MIN(sample->from, end));
	uint64_t frame = sample->is_overdue ? frame_at(history, end) : first;
	const char *labels = strbuf_text(&sample->labels);

	add_long_interval(history, (struct frames){ first, frame });
	for (enum activity kind = 0; kind < ACTIVITY_KINDS; kind++)
		if (sample->activity[kind])
			add_point(history, history->activity, AGG_COUNT, frame, kind,
				  (struct tally){ .count = (int64_t)sample->activity[kind] });
	for (size_t i = 0; i < sample->aggregation_count; i++)
		add_gains(history, &history->series.items[i], &sample->gains[i], frame, &labels);
	history->elapsed = sample->to;
	history->is_complete = sample->is_last;
	if (history->pace.most_frames)
		make_room(history, frame);
}

struct frames history_interval(const struct history *history, uint64_t frame)
{
	vec_each(frames, &history->long_intervals)
		if (frames->first <= frame && frame <= frames->last)
			return *frames;
	return (struct frames){ frame, frame };
}

uint64_t history_frame_count(const struct history *history)
{
	if (history->is_complete)
		return (MAX(history->elapsed, 1) - 1) / history->period + 1;
	return history_interval(history, history->elapsed / history->period).first;
}

uint64_t history_frame_end(const struct history *history, uint64_t frame)
{
	return frame < history->elapsed / history->period ? (frame + 1) * history->period
							  : history->elapsed;
}

uint64_t history_activity(const struct history *history, enum activity kind, struct frames frames)
{
	int64_t counts[ACTIVITY_KINDS] = { [ACTIVITY_DROPS] = (int64_t)history->drops };

	row_add_buckets(history->activity, frames, counts);
	return counts[kind];
}

bool history_is_incomplete(const struct history *history)
{
	vec_each(series, &history->series)
		if (series->is_incomplete)
			return true;
	return false;
}

struct phrase history_spell_drops(const struct history *history)
{
	uint64_t drops = history_activity(history, ACTIVITY_DROPS, ALL_FRAMES);

	return drops || !history_is_incomplete(history) ? phrase_of("%" PRIu64, drops)
							: phrase_of("unknown");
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

	for (const struct point *point = first; point != end; point++) {
		struct tally own = tally_of(function, point);

		tally_combine(function, &tally, &own);
	}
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
		add_wrapping(&buckets[point->bucket], point->amount);
}
