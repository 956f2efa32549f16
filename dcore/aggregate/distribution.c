#include "dcore/aggregate/distribution.h"

#include <string.h>
#include <sys/param.h>

static void copy_counts(int64_t *to, size_t first, const struct distribution *from)
{
	for (size_t i = 0; i < from->width; i++)
		to[from->first - first + i] = from->counts[i];
}

/* It goes further than it must, so that values that creep outwards cost few copies. */
void distribution_widen(struct distribution *distribution, const struct histogram *histogram,
			size_t bucket)
{
	size_t first = distribution->width ? distribution->first : bucket;
	size_t end = first + distribution->width, spare = distribution->width / 2;

	if (bucket < first)
		first = bucket - MIN(spare, bucket);
	else
		end = MIN(bucket + 1 + spare, histogram->bucket_count);

	int64_t *counts = xcalloc(end - first, sizeof(*counts));

	copy_counts(counts, first, distribution);
	free(distribution->counts);
	*distribution = (struct distribution){ counts, first, end - first };
}

void distribution_merge(struct distribution *into, const struct histogram *histogram,
			const struct distribution *from)
{
	for (size_t i = 0; i < from->width; i++)
		if (from->counts[i])
			distribution_add(into, histogram, from->first + i, from->counts[i]);
}

void distribution_clear(struct distribution *distribution)
{
	for (size_t i = 0; i < distribution->width; i++)
		distribution->counts[i] = 0;
}

void distribution_spread(const struct distribution *distribution, const struct histogram *histogram,
			 int64_t *buckets)
{
	memset(buckets, 0, histogram->bucket_count * sizeof(*buckets));
	copy_counts(buckets, 0, distribution);
}
