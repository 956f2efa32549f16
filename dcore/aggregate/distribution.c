#include "dcore/aggregate/distribution.h"

#include <string.h>
#include <sys/param.h>

static void copy_counts(int64_t *to, size_t first, const struct distribution *from)
{
	if (from->width)
		memcpy(to + (from->first - first), distribution_counts(from),
		       from->width * sizeof(*to));
}

/* It goes further than it must, so that values that creep outwards cost few copies. */
void distribution_widen(struct distribution *distribution, const struct histogram *histogram,
			size_t bucket)
{
	struct distribution old = *distribution;
	size_t first = old.width ? old.first : bucket;
	size_t end = first + old.width, spare = old.width / 2;

	if (bucket < first)
		first = bucket - MIN(spare, bucket);
	else
		end = MIN(bucket + 1 + spare, histogram->bucket_count);
	*distribution = (struct distribution){ .first = first, .width = end - first };
	if (distribution->width > NARROW_WINDOW)
		distribution->wide = xcalloc(distribution->width, sizeof(int64_t));
	copy_counts(distribution_counts(distribution), first, &old);
	distribution_free(&old);
}

void distribution_merge(struct distribution *into, const struct histogram *histogram,
			const struct distribution *from)
{
	const int64_t *counts = distribution_counts(from);

	for (size_t i = 0; i < from->width; i++)
		if (counts[i])
			distribution_add(into, histogram, from->first + i, counts[i]);
}

void distribution_clear(struct distribution *distribution)
{
	memset(distribution_counts(distribution), 0, distribution->width * sizeof(int64_t));
}

void distribution_free(struct distribution *distribution)
{
	if (distribution->width > NARROW_WINDOW)
		free(distribution->wide);
}

void distribution_spread(const struct distribution *distribution, const struct histogram *histogram,
			 int64_t *buckets)
{
	memset(buckets, 0, histogram->bucket_count * sizeof(*buckets));
	copy_counts(buckets, 0, distribution);
}
