#include "backend-tracefs/stream/merge.h"

#include <sys/param.h>

struct cursor {
	struct record_source *source;
	const struct record *next, *end;
	bool has_ended;
};

struct merge {
	struct cursor *cursors;
	size_t count;
	struct cursor **heap; /* those with a record, earliest first */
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
		.cursors = xcalloc(count, sizeof(*merge->cursors)),
		.count = count,
		.heap = xcalloc(count, sizeof(*merge->heap)),
		.consumer = consumer,
		.diag = diag,
	};
	for (size_t i = 0; i < count; i++)
		merge->cursors[i].source = sources[i];
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	free(merge->cursors);
	free(merge->heap);
	free(merge);
}

static bool refill(struct merge *merge, struct cursor *cursor)
{
	while (cursor->next == cursor->end && !cursor->has_ended) {
		struct record_batch batch = { 0 };
		enum source_status status =
			cursor->source->next(cursor->source, &batch, merge->diag);

		if (status != SOURCE_BATCH) {
			cursor->has_ended = status != SOURCE_IDLE;
			break;
		}
		if (batch.follows_loss)
			merge->consumer.lost(merge->consumer.context, cursor - merge->cursors,
					     batch.lost);
		if (batch.count) {
			cursor->next = batch.records;
			cursor->end = batch.records + batch.count;
		}
	}
	return cursor->next != cursor->end;
}

static bool is_before(const struct cursor *a, const struct cursor *b)
{
	return a->next->timestamp < b->next->timestamp ||
	       (a->next->timestamp == b->next->timestamp && a < b);
}

/* The earlier of a node's children, or `waiting` if it has none. */
static size_t earlier_child(const struct merge *merge, size_t parent)
{
	size_t child = 2 * parent + 1;

	if (child >= merge->waiting)
		return merge->waiting;
	return child + (child + 1 < merge->waiting &&
			is_before(merge->heap[child + 1], merge->heap[child]));
}

static void sift_down(struct merge *merge, size_t at)
{
	struct cursor *moving = merge->heap[at];

	for (size_t child; (child = earlier_child(merge, at)) < merge->waiting &&
			   is_before(merge->heap[child], moving);
	     at = child)
		merge->heap[at] = merge->heap[child];
	merge->heap[at] = moving;
}

void merge_refresh(struct merge *merge)
{
	merge->waiting = 0;
	for (size_t i = 0; i < merge->count; i++)
		if (refill(merge, &merge->cursors[i]))
			merge->heap[merge->waiting++] = &merge->cursors[i];
	for (size_t i = merge->waiting / 2; i-- > 0;)
		sift_down(merge, i);
}

bool merge_next_time(const struct merge *merge, uint64_t *timestamp)
{
	if (merge->waiting)
		*timestamp = merge->heap[0]->next->timestamp;
	return merge->waiting;
}

void merge_run(struct merge *merge, uint64_t limit)
{
	bool wants_more = true;

	while (wants_more && merge->waiting && merge->heap[0]->next->timestamp <= limit) {
		struct cursor *cursor = merge->heap[0];
		const struct record *first = cursor->next;
		size_t rival = earlier_child(merge, 0);
		uint64_t bound = limit;

		if (rival < merge->waiting)
			bound = MIN(bound, merge->heap[rival]->next->timestamp -
						   (merge->heap[rival] < cursor));
		do
			merge->late += cursor->next->timestamp < merge->time;
		while (++cursor->next < cursor->end && cursor->next->timestamp <= bound);
		merge->time = MAX(merge->time, cursor->next[-1].timestamp);
		wants_more = merge->consumer.take(merge->consumer.context, cursor - merge->cursors,
						  first, cursor->next - first);
		if (!refill(merge, cursor))
			merge->heap[0] = merge->heap[--merge->waiting];
		if (merge->waiting)
			sift_down(merge, 0);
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
