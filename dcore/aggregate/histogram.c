#include "dcore/aggregate/histogram.h"

#include <sys/param.h>

#include "dcore/base/vec.h"

static uint64_t magnitude_of(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static size_t linear_levels(const struct aggregation *aggregation)
{
	return ((uint64_t)aggregation->high - aggregation->low) / aggregation->step;
}

/* Each order of magnitude is cut into `step` parts of its top, less those below its bottom. */
static void find_edges(struct histogram *histogram, struct arena *arena)
{
	const struct aggregation *aggregation = histogram->aggregation;
	VEC(int64_t) edges = { 0 };
	int64_t bottom = 1, top;

	for (int64_t order = 0; order <= aggregation->high; order++, bottom = top) {
		if (__builtin_mul_overflow(bottom, aggregation->factor, &top))
			top = INT64_MAX;
		if (order < aggregation->low)
			continue;

		uint64_t width = MAX(top / aggregation->step, 1);

		for (uint64_t edge = bottom; edge < (uint64_t)top; edge += width - edge % width)
			vec_push(&edges, edge);
	}
	vec_push(&edges, bottom);
	histogram->edges = arena_copy(arena, edges.items, edges.count * sizeof(int64_t));
	histogram->edge_count = edges.count;
	vec_free(&edges);
}

void histogram_init(struct histogram *histogram, struct arena *arena,
		    const struct aggregation *aggregation)
{
	*histogram = (struct histogram){ .aggregation = aggregation };
	if (aggregation->function == AGG_QUANTIZE) {
		histogram->bucket_count = QUANTIZE_BUCKETS;
	} else if (aggregation->function == AGG_LQUANTIZE) {
		histogram->bucket_count = linear_levels(aggregation) + 2;
	} else if (aggregation->function == AGG_LLQUANTIZE) {
		find_edges(histogram, arena);
		histogram->bucket_count = 2 * histogram->edge_count + 1;
	}
}

static size_t count_edges_reached(const struct histogram *histogram, uint64_t magnitude)
{
	size_t low = 0, high = histogram->edge_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if ((uint64_t)histogram->edges[middle] <= magnitude)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t count_powers_reached(uint64_t magnitude)
{
	return magnitude ? MIN(64 - __builtin_clzll(magnitude), QUANTIZE_ZERO) : 0;
}

size_t histogram_search(const struct histogram *histogram, int64_t value)
{
	const struct aggregation *aggregation = histogram->aggregation;

	if (aggregation->function == AGG_LQUANTIZE) {
		uint64_t level = ((uint64_t)value - aggregation->low) / aggregation->step;

		return value < aggregation->low ? 0 : 1 + MIN(level, histogram->bucket_count - 2);
	}

	size_t zero = histogram->bucket_count / 2;
	size_t distance = aggregation->function == AGG_QUANTIZE
				  ? count_powers_reached(magnitude_of(value))
				  : count_edges_reached(histogram, magnitude_of(value));

	return value < 0 ? zero - distance : zero + distance;
}

static struct bucket_label linear_label(const struct histogram *histogram, size_t bucket)
{
	const struct aggregation *aggregation = histogram->aggregation;

	if (!bucket)
		return (struct bucket_label){ BUCKET_BELOW, aggregation->low };
	return (struct bucket_label){
		bucket == histogram->bucket_count - 1 ? BUCKET_AT_LEAST : BUCKET_FROM,
		(int64_t)(aggregation->low + (bucket - 1) * aggregation->step),
	};
}

struct bucket_label histogram_label(const struct histogram *histogram, size_t bucket)
{
	enum aggregating_function function = histogram->aggregation->function;

	if (function == AGG_LQUANTIZE)
		return linear_label(histogram, bucket);

	size_t zero = histogram->bucket_count / 2;
	size_t distance = bucket < zero ? zero - bucket : bucket - zero;
	int64_t sign = bucket < zero ? -1 : 1;

	if (!distance && function == AGG_LLQUANTIZE && histogram->edges[0] > 1)
		return (struct bucket_label){ BUCKET_NEAR_ZERO, histogram->edges[0] };
	if (!distance)
		return (struct bucket_label){ BUCKET_FROM, 0 };
	if (function == AGG_QUANTIZE)
		return (struct bucket_label){ BUCKET_FROM, sign * (INT64_C(1) << (distance - 1)) };

	enum bucket_kind outermost = bucket < zero ? BUCKET_AT_MOST : BUCKET_AT_LEAST;

	return (struct bucket_label){ distance == zero ? outermost : BUCKET_FROM,
				      sign * histogram->edges[distance - 1] };
}

static bool starts_at(const struct histogram *histogram, size_t bucket, int64_t value)
{
	return value > INT64_MIN && histogram_bucket_of(histogram, value) >= bucket &&
	       histogram_bucket_of(histogram, value - 1) < bucket;
}

int64_t histogram_lowest(const struct histogram *histogram, size_t bucket)
{
	int64_t low = INT64_MIN, high = INT64_MAX;
	int64_t label = histogram_label(histogram, bucket).value;

	if (starts_at(histogram, bucket, label))
		return label;
	while (low < high) {
		int64_t middle = (int64_t)((uint64_t)low + ((uint64_t)high - (uint64_t)low) / 2);

		if (histogram_bucket_of(histogram, middle) < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t histogram_highest(const struct histogram *histogram, size_t bucket)
{
	if (bucket >= histogram_bucket_of(histogram, INT64_MAX))
		return INT64_MAX;
	return MAX(histogram_lowest(histogram, bucket + 1), INT64_MIN + 1) - 1;
}
