#include "backend-tracefs/stream/merge.h"

#include <sys/param.h>

struct lane {
	struct record_source *source;
	const struct record *next, *end;
	uint32_t index;
	int32_t cpu;
	bool has_ended;
};

/* A lane that has a record, and the time of it. */
struct contender {
	uint64_t time;
	struct lane *lane;
};

enum {
	HEAP_ENDS = 2,
	MOST_AT_ONCE = 256
};

struct merge {
	struct lane *lanes;
	size_t count;
	struct contender *heap; /* earliest first, and then HEAP_ENDS that never win */
	size_t waiting;
	struct merge_consumer consumer;
	struct diag *diag;
	uint64_t time, late;
};

struct merge *merge_create(struct record_source *const *sources, size_t count,
			   struct merge_consumer consumer, struct diag *diag)
{
	struct merge *merge = xmalloc(sizeof(*merge));

	*merge = (struct merge){
		.lanes = xcalloc(count, sizeof(*merge->lanes)),
		.count = count,
		.heap = xcalloc(count + HEAP_ENDS, sizeof(*merge->heap)),
		.consumer = consumer,
		.diag = diag,
	};
	for (size_t i = 0; i < count; i++)
		merge->lanes[i] = (struct lane){ sources[i], .index = i, .cpu = sources[i]->cpu };
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	free(merge->lanes);
	free(merge->heap);
	free(merge);
}

static bool refill(struct merge *merge, struct lane *lane)
{
	while (lane->next == lane->end && !lane->has_ended) {
		struct record_batch batch = { 0 };
		enum source_status status = lane->source->next(lane->source, &batch, merge->diag);

		if (status == SOURCE_FAILED)
			merge->consumer.fail(merge->consumer.context, lane->index);
		if (status != SOURCE_BATCH) {
			lane->has_ended = status != SOURCE_IDLE;
			break;
		}
		if (batch.follows_loss)
			merge->consumer.lost(merge->consumer.context, lane->index, batch.lost);
		if (batch.count) {
			lane->next = batch.records;
			lane->end = batch.records + batch.count;
		}
	}
	return lane->next != lane->end;
}

/* Equal times go by source. */
static inline bool is_before(struct contender a, struct contender b)
{
	return a.time < b.time || (a.time == b.time && a.lane < b.lane);
}

/* The earlier of a node's children. It has at least one, or it is the first. */
static inline size_t earlier_child(const struct merge *merge, size_t parent)
{
	size_t child = 2 * parent + 1;

	return child + is_before(merge->heap[child + 1], merge->heap[child]);
}

static inline void sift_down(struct merge *merge, size_t at, struct contender moving)
{
	while (2 * at + 1 < merge->waiting) {
		size_t child = earlier_child(merge, at);

		if (!is_before(merge->heap[child], moving))
			break;
		merge->heap[at] = merge->heap[child];
		at = child;
	}
	merge->heap[at] = moving;
}

static struct contender contender_of(struct lane *lane)
{
	return (struct contender){ lane->next->timestamp, lane };
}

static void end_heap(struct merge *merge)
{
	for (size_t i = 0; i < HEAP_ENDS; i++)
		merge->heap[merge->waiting + i] =
			(struct contender){ UINT64_MAX, merge->lanes + merge->count };
}

static void replace_first(struct merge *merge)
{
	struct lane *lane = merge->heap->lane;
	struct contender next =
		refill(merge, lane) ? contender_of(lane) : merge->heap[--merge->waiting];

	sift_down(merge, 0, next);
	end_heap(merge);
}

void merge_refresh(struct merge *merge)
{
	merge->waiting = 0;
	for (size_t i = 0; i < merge->count; i++)
		if (refill(merge, &merge->lanes[i]))
			merge->heap[merge->waiting++] = contender_of(&merge->lanes[i]);
	end_heap(merge);
	for (size_t i = merge->waiting / 2; i-- > 0;)
		sift_down(merge, i, merge->heap[i]);
}

bool merge_next_time(const struct merge *merge, uint64_t *timestamp)
{
	if (merge->waiting)
		*timestamp = merge->heap->time;
	return merge->waiting;
}

uint64_t merge_source_time(const struct merge *merge, size_t source)
{
	const struct lane *lane = &merge->lanes[source];

	return lane->next == lane->end ? UINT64_MAX : lane->next->timestamp;
}

static bool has_record_by(const struct merge *merge, uint64_t limit)
{
	return merge->waiting && merge->heap->time <= limit;
}

/* Stops where the first lane's batch ends, since asking for the next would undo its records. */
static size_t put_in_order(struct merge *merge, uint64_t limit, struct merged_record *records)
{
	struct merged_record *out = records, *const full = records + MOST_AT_ONCE;
	uint64_t time = merge->time;

	for (;;) {
		struct lane *lane = merge->heap->lane;
		const struct record *next = lane->next,
				    *end = next + MIN(lane->end - next, full - out);
		size_t second = earlier_child(merge, 0);
		struct contender rival = merge->heap[second];
		uint64_t bound = MIN(limit, rival.time - (rival.lane < lane));
		struct merged_record merged = { NULL, lane->index, lane->cpu };

		do {
			if (__builtin_expect(next->timestamp < time, 0))
				merge->late++;
			merged.record = next++;
			*out++ = merged;
		} while (next < end && next->timestamp <= bound);
		lane->next = next;
		time = MAX(time, next[-1].timestamp);
		if (next == end || next->timestamp > limit)
			break;
		/* Only the rival can have ended the run. */
		merge->heap[0] = rival;
		sift_down(merge, second, contender_of(lane));
	}
	merge->time = time;
	return out - records;
}

/* Only `count` of the records were taken, and the merge was as `before` until then. */
static void stop_after(struct merge *merge, const struct merge *before,
		       const struct merged_record *records, size_t count)
{
	merge->time = before->time;
	merge->late = before->late;
	for (size_t i = 0; i < count; i++) {
		merge->late += records[i].record->timestamp < merge->time;
		merge->time = MAX(merge->time, records[i].record->timestamp);
	}
	/* A source's next batch might tell of a loss that the run never reached. */
	merge->waiting = 0;
}

void merge_run(struct merge *merge, uint64_t limit)
{
	struct merged_record records[MOST_AT_ONCE];

	while (has_record_by(merge, limit)) {
		const struct merge before = *merge;
		size_t count = put_in_order(merge, limit, records);
		size_t stop = merge->consumer.take(merge->consumer.context, records, count);

		if (stop)
			stop_after(merge, &before, records, stop);
		else
			replace_first(merge);
	}
}

uint64_t merge_time(const struct merge *merge)
{
	return merge->time;
}

uint64_t merge_late_count(const struct merge *merge)
{
	return merge->late;
}
