/*
 * bands.h - groups a distribution's buckets into the lines of a picture. If 40 buckets are in use
 * and there are 10 lines, each line shows a band of 4.
 */
#pragma once

#include <sys/param.h>

#include "viz/history/history.h"

struct bands {
	size_t first_bucket, last_bucket;
	size_t width; /* in buckets */
	size_t count; /* 0 if there were no events */
};

/* At most `most` bands, which must be at least 1, that hold all of the rows' points. */
struct bands bands_fit(struct row *const *rows, size_t row_count, size_t most);

static inline size_t band_of(const struct bands *bands, size_t bucket)
{
	return (bucket - bands->first_bucket) / bands->width;
}

static inline size_t band_start(const struct bands *bands, size_t band)
{
	return bands->first_bucket + band * bands->width;
}

/* Frames, in runs of `width`. */
struct columns {
	struct frames frames;
	uint64_t width;
};

static inline size_t column_of(const struct columns *columns, uint64_t frame)
{
	return (frame - columns->frames.first) / columns->width;
}

static inline struct frames column_frames(const struct columns *columns, size_t column)
{
	uint64_t first = columns->frames.first + column * columns->width;

	return (struct frames){ first, MIN(first + columns->width - 1, columns->frames.last) };
}

static inline size_t column_count(const struct columns *columns)
{
	return column_of(columns, columns->frames.last) + 1;
}

/* Whether some of what the column shows may have happened in another. */
bool column_is_blurred(const struct history *history, const struct columns *columns, size_t column);
/* The rows' counts, by column and then by band. The caller frees them. */
int64_t *bands_count(const struct bands *bands, struct row *const *rows, size_t row_count,
		     const struct columns *columns);
/* The bucket in which `percent` of the row's events have been reached. False with no events. */
bool row_percentile(const struct series *series, const struct row *row, struct frames frames,
		    unsigned percent, size_t *bucket);
