#include "dcore/output/percentiles.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

size_t percentiles_chosen(const struct options *options, struct percentile out[MOST_PERCENTILES])
{
	const char *word = PERCENTILE_CHOICES;
	size_t count = 0;

	for (unsigned bits = options->percentiles; bits && *word; bits >>= 1) {
		int length = (int)strcspn(word, ",");

		if (bits & 1) {
			snprintf(out[count].name, sizeof(out->name), "p%.*s", length, word);
			out[count++].rank = lround(strtod(word, NULL) * ONE_PERCENT);
		}
		word += length + strspn(word + length, ", ");
	}
	return count;
}

bool percentile_bucket(const struct histogram *histogram, const int64_t *buckets, unsigned rank,
		       size_t *bucket)
{
	__int128 total = 0, reached = 0;

	for (size_t i = 0; i < histogram->bucket_count; i++)
		total += buckets[i];
	if (total <= 0)
		return false;
	for (*bucket = 0; *bucket + 1 < histogram->bucket_count; ++*bucket) {
		reached += buckets[*bucket];
		if (reached * 100 * ONE_PERCENT >= total * rank)
			break;
	}
	return true;
}
