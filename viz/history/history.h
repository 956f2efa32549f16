/*
 * history.h - what was added to each row of every aggregation in each frame of time
 * (see pace.h).
 *
 * It holds counts and sums (tally.h) and not results, so the value over any run of frames is exact,
 * for avg() and stddev() too. To bound its memory it merges frames, which never changes a total.
 *
 * An interval is what a view shows as one step, and is usually one frame. If the view fell behind
 * for three frames, their events came in one overdue sample and cannot be told apart, so those
 * three are one interval.
 */
#pragma once

#include "dcore/aggregate/snapshot.h"
#include "dcore/base/table.h"
#include "viz/history/pace.h"
#include "viz/history/sample.h"
#include "viz/text/human.h"

/* Of a distribution, one bucket's count. */
struct point {
	uint64_t frame;
	size_t bucket;
	union {
		int64_t amount;	     /* a count, a sum or an extreme */
		struct tally *tally; /* of avg() and stddev() */
	};
};

struct row {
	VEC(struct point) points; /* by frame, then by bucket */
	struct int128 sum;	  /* of a distribution's values */
	const char *keys[];	  /* labels */
};

struct series {
	const struct aggregation *aggregation;
	struct snapshot_column column; /* once there is a sample */
	bool has_rough_sums;	       /* the kernel has counted some of it, by bucket */
	bool is_incomplete;	       /* it may lack firings */
	bool has_fallen;	       /* a sample has taken something away */
	struct table by_labels;
	VEC(struct row *) rows; /* in order of appearance */
};

/* Both ends are included. */
struct frames {
	uint64_t first, last;
};

struct history {
	struct pace pace;
	uint64_t period;
	uint64_t elapsed;
	bool is_complete;
	uint64_t first_frame;		   /* those before it have been merged into one */
	VEC(struct frames) long_intervals; /* in order */
	VEC(struct series) series;
	struct row *activity; /* a bucket for each enum activity */
	size_t point_count;
	int64_t room;	/* for keys, of aggsize */
	uint64_t drops; /* events whose keys did not fit */
};

#define ALL_FRAMES ((struct frames){ 0, UINT64_MAX })

void history_init(struct history *history, const struct program *program, struct pace pace);
void history_free(struct history *history);
/* It must have its labels, and unless it is overdue, lie in one frame. */
void history_add(struct history *history, const struct sample *sample);
/* The one that a frame is in. */
struct frames history_interval(const struct history *history, uint64_t frame);
/* Those of the intervals that are over. The last of a complete run may be short. */
uint64_t history_frame_count(const struct history *history);
uint64_t history_frame_end(const struct history *history, uint64_t frame);
uint64_t history_activity(const struct history *history, enum activity kind, struct frames frames);
/* Whether any aggregation may lack firings. Some losses have no count, so drops do not tell. */
bool history_is_incomplete(const struct history *history);
/* The run's drops: a number, or "unknown" if there is a loss and no count of it. */
struct phrase history_spell_drops(const struct history *history);

/* Whether it is a count, a sum or a distribution, whose frames add up to the total. */
bool series_adds_up(const struct series *series);

/* The points in these frames are those from the result up to `*end`. */
const struct point *row_points(const struct row *row, struct frames frames,
			       const struct point **end);
/* Before normalize(). Of a distribution, its number of events. False if there were none. */
bool row_value(const struct series *series, const struct row *row, struct frames frames,
	       int64_t *value);
/* After normalize(). */
int64_t row_total(const struct series *series, const struct row *row);
/* Adds to the caller's counts. */
void row_add_buckets(const struct row *row, struct frames frames, int64_t *buckets);
