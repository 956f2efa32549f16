#include "viz/history/bands.h"

#include "dcore/output/percentiles.h"

struct bands bands_fit(struct row *const *rows, size_t row_count, size_t most)
{
	struct bands bands = { .first_bucket = SIZE_MAX, .width = 1 };

	for (size_t i = 0; i < row_count; i++) {
		vec_each(point, &rows[i]->points) {
			bands.first_bucket = MIN(bands.first_bucket, point->bucket);
			bands.last_bucket = MAX(bands.last_bucket, point->bucket);
		}
	}
	if (bands.first_bucket != SIZE_MAX) {
		bands.width = (bands.last_bucket - bands.first_bucket) / most + 1;
		bands.count = band_of(&bands, bands.last_bucket) + 1;
	}
	return bands;
}

bool column_is_blurred(const struct history *history, const struct columns *columns, size_t column)
{
	struct frames frames = column_frames(columns, column);

	return history_interval(history, frames.first).first < frames.first ||
	       history_interval(history, frames.last).last > frames.last;
}

int64_t *bands_count(const struct bands *bands, struct row *const *rows, size_t row_count,
		     const struct columns *columns)
{
	int64_t *cells = xcalloc(column_count(columns) * bands->count + 1, sizeof(*cells));

	for (size_t i = 0; i < row_count; i++) {
		const struct point *end, *point = row_points(rows[i], columns->frames, &end);

		for (; point != end; point++)
			add_wrapping(&cells[column_of(columns, point->frame) * bands->count +
					    band_of(bands, point->bucket)],
				     point->amount);
	}
	return cells;
}

bool row_percentile(const struct series *series, const struct row *row, struct frames frames,
		    unsigned percent, size_t *bucket)
{
	if (!series->column.histogram)
		return false;

	autofree int64_t *buckets =
		xcalloc(series->column.histogram->bucket_count, sizeof(*buckets));

	row_add_buckets(row, frames, buckets);
	return percentile_bucket(series->column.histogram, buckets, percent * ONE_PERCENT, bucket);
}
