#include "dcore/output/percentiles.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "dcore/base/int128.h"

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
	struct int128 total = { 0 }, reached = { 0 };

	for (size_t i = 0; i < histogram->bucket_count; i++)
		total = int128_add(total, int128_of(buckets[i]));
	if (int128_compare(total, int128_of(0)) <= 0)
		return false;
	for (*bucket = 0; *bucket + 1 < histogram->bucket_count; ++*bucket) {
		reached = int128_add(reached,
				     int128_product(buckets[*bucket], INT64_C(100) * ONE_PERCENT));
		if (int128_compare(reached, int128_multiply(total, int128_of(rank))) >= 0)
			break;
	}
	return true;
}
