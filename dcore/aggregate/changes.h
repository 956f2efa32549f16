/*
 * changes.h - what has been added to each aggregation since a view last asked, whatever clear() and
 * trunc() have done meanwhile.
 *
 * These `gains` are kept in tables of their own, so they are handed over without a pass over their
 * rows, and may then be read on another thread.
 */
#pragma once

#include "dcore/aggregate/aggregate.h"
#include "dcore/base/strbuf.h"

struct gains {
	/*
	 * A distribution has a row for each key and bucket that gained, with the tally of an avg().
	 * Its room is not the reader's to use.
	 */
	struct aggregate rows;
	const struct histogram *histogram;
	int64_t divisor;
	bool has_rough_totals; /* of a distribution: some values are known only by their bucket */
	bool is_incomplete;    /* firings have been lost to it, in this stretch or an earlier one */
};

struct changes {
	struct gains *gains; /* for each aggregation */
	size_t count;
	int64_t room, limit;
	struct strbuf key;
};

/* What is in the arena, and `aggregates`, must outlast all gains. */
struct changes *changes_create(struct arena *arena, const struct aggregate *aggregates,
			       size_t count, int64_t aggsize);
void changes_free(struct changes *changes);
/* As aggregate_add_many(). Of a distribution, `value` is that of each event. */
bool changes_add(struct changes *changes, size_t index, const void *key, size_t key_size,
		 struct int128 value, int64_t count);
/* Fills in each aggregation's gains, and starts again. Returns about how many bytes they hold. */
size_t changes_take(struct changes *changes, struct gains *gains);

/* A row's key starts with the aggregation's own. The bucket is 0 unless it is a distribution. */
size_t gains_bucket(const struct gains *gains, const struct tally *row);
void gains_free(struct gains *gains);
