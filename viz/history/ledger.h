/*
 * ledger.h - every aggregation's history, frame by frame.
 *
 * It holds tallies and not results, so the value over any run of frames is exact, for avg() and
 * stddev() too. To bound its memory it merges frames, which never changes a total.
 */
#pragma once

#include "dcore/base/table.h"
#include "viz/history/pace.h"
#include "viz/history/sample.h"

/* Of a distribution, one bucket's count. */
struct point {
	uint64_t frame;
	size_t bucket;
	struct tally tally;
};

struct row {
	VEC(struct point) points; /* by frame, then by bucket */
	const char *keys[];	  /* labels */
};

struct series {
	const struct aggregation *aggregation;
	struct snapshot_column column; /* once there is a sample */
	struct table by_labels;
	VEC(struct row *) rows; /* in order of appearance */
};

struct ledger {
	struct pace pace;
	uint64_t period;
	uint64_t elapsed;
	bool is_complete;
	uint64_t first_frame; /* those before it have been merged into one */
	VEC(struct series) series;
	struct row *activity; /* a bucket for each enum activity */
	size_t point_count;
	int64_t room;	/* for keys, of aggsize */
	uint64_t drops; /* events whose keys did not fit */
};

/* Both ends are included. */
struct frames {
	uint64_t first, last;
};

#define ALL_FRAMES ((struct frames){ 0, UINT64_MAX })

void ledger_init(struct ledger *ledger, const struct program *program, struct pace pace);
void ledger_free(struct ledger *ledger);
/* What the sample holds must lie in one frame. */
void ledger_add(struct ledger *ledger, const struct sample *sample);
/* Those that are over. The last of a complete run may be short. */
uint64_t ledger_frame_count(const struct ledger *ledger);
uint64_t ledger_frame_end(const struct ledger *ledger, uint64_t frame);
uint64_t ledger_activity(const struct ledger *ledger, enum activity kind, struct frames frames);

bool aggregation_is_distribution(const struct aggregation *aggregation);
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
