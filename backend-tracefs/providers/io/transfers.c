#include "backend-tracefs/providers/io/transfers.h"

#include <string.h>
#include <sys/param.h>

enum {
	/* More than any device queues: completions are not arriving at all. */
	MOST_PENDING = 1 << 17
};

/* The block layer's own time-out. */
#define LONGEST_OVERLAP (UINT64_C(30) * 1000 * 1000 * 1000)
#define NOWHERE SIZE_MAX

static uint64_t end_of(struct extent extent)
{
	return extent.sector + extent.count;
}

/* The index of the first transfer that starts past a sector. */
static size_t index_after(const struct transfers *transfers, uint32_t device, uint64_t sector)
{
	size_t low = 0, high = transfers->pending.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct extent *at = &transfers->pending.items[middle]->extent;

		if (at->device < device || (at->device == device && at->sector <= sector))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Hands over the transfer's file. */
static struct transfer take(struct transfers *transfers, size_t index)
{
	struct transfer **items = transfers->pending.items;
	struct transfer transfer = *items[index];

	free(items[index]);
	memmove(items + index, items + index + 1,
		(--transfers->pending.count - index) * sizeof(*items));
	return transfer;
}

static void give_up(struct transfers *transfers, size_t index)
{
	struct transfer transfer = take(transfers, index);

	transfers->unfinished += !transfer.is_relayed;
	file_release(transfer.file);
}

/* Steps back from `*index` to the next transfer that holds the extent's first sector. */
static struct transfer *previous_holder(const struct transfers *transfers, struct extent extent,
					size_t *index)
{
	while (*index > 0) {
		struct transfer *transfer = transfers->pending.items[--*index];

		if (transfer->extent.device != extent.device ||
		    extent.sector - transfer->extent.sector >= transfers->longest)
			break;
		if (extent.sector - transfer->extent.sector < transfer->extent.count)
			return transfer;
	}
	return NULL;
}

static void supersede(struct transfers *transfers, const struct transfer *newer)
{
	size_t index = index_after(transfers, newer->extent.device, newer->extent.sector);

	for (struct transfer *older; (older = previous_holder(transfers, newer->extent, &index));) {
		older->is_superseded = true;
		if (newer->time - older->time > LONGEST_OVERLAP)
			give_up(transfers, index);
	}
}

const struct transfer *transfers_start(struct transfers *transfers, struct transfer transfer)
{
	if (transfers->pending.count == MOST_PENDING)
		transfers_abandon(transfers, false);
	supersede(transfers, &transfer);

	size_t index = index_after(transfers, transfer.extent.device, transfer.extent.sector);
	struct transfer *added = xmalloc(sizeof(*added));

	*added = transfer;
	added->serial = ++transfers->serial;
	added->remaining = transfer.extent.count;
	transfers->longest = MAX(transfers->longest, transfer.extent.count);
	vec_push(&transfers->pending, added);

	struct transfer **items = transfers->pending.items;

	memmove(items + index + 1, items + index,
		(transfers->pending.count - 1 - index) * sizeof(*items));
	return items[index] = added;
}

/* The newest that goes the same way and holds the first sector; with `by_end`, and the last. */
static size_t find_newest(const struct transfers *transfers, struct extent extent, bool by_end)
{
	size_t index = index_after(transfers, extent.device, extent.sector), best = NOWHERE;
	uint64_t newest = 0;

	for (struct transfer *transfer; (transfer = previous_holder(transfers, extent, &index));) {
		if (transfer->extent.is_write == extent.is_write && transfer->serial > newest &&
		    (!by_end || end_of(transfer->extent) == end_of(extent))) {
			newest = transfer->serial;
			best = index;
		}
	}
	return best;
}

/* How many of the extent's sectors come before the next transfer. */
static uint64_t gap_length(const struct transfers *transfers, struct extent extent)
{
	size_t index = index_after(transfers, extent.device, extent.sector);

	if (index == transfers->pending.count)
		return extent.count;

	struct extent next = transfers->pending.items[index]->extent;

	return next.device == extent.device ? MIN(next.sector - extent.sector, extent.count)
					    : extent.count;
}

static void advance(struct transfers *transfers, size_t index, uint64_t sectors, int error,
		    transfer_list *finished)
{
	struct transfer *transfer = transfers->pending.items[index];

	transfer->error = transfer->error ? transfer->error : error;
	transfer->remaining -= MIN(sectors, transfer->remaining);
	if (!transfer->remaining)
		vec_push(finished, take(transfers, index));
}

void transfers_complete(struct transfers *transfers, struct extent extent, int error,
			transfer_list *finished)
{
	bool has_gap = false;

	while (extent.count) {
		size_t index = find_newest(transfers, extent, false);
		uint64_t step;

		if (index == NOWHERE) {
			has_gap = true;
			step = gap_length(transfers, extent);
		} else {
			step = MIN(end_of(transfers->pending.items[index]->extent) - extent.sector,
				   extent.count);
			advance(transfers, index, step, error, finished);
		}
		extent.sector += step;
		extent.count -= step;
	}
	transfers->unstarted += has_gap;
}

void transfers_complete_end(struct transfers *transfers, struct extent extent, int error,
			    transfer_list *finished)
{
	size_t index = find_newest(transfers, extent, true);

	if (index != NOWHERE)
		advance(transfers, index, UINT64_MAX, error, finished);
	else if (!transfers_cover(transfers, extent))
		transfers->unstarted++;
}

bool transfers_cover(const struct transfers *transfers, struct extent extent)
{
	size_t index = index_after(transfers, extent.device, extent.sector);

	return previous_holder(transfers, extent, &index);
}

const struct transfer *transfers_oldest_of(const struct transfers *transfers, int32_t tid)
{
	const struct transfer *oldest = NULL;

	vec_each(each, &transfers->pending)
		if ((*each)->tid == tid && !(*each)->is_relayed &&
		    (!oldest || (*each)->serial < oldest->serial))
			oldest = *each;
	return oldest;
}

void transfers_abandon(struct transfers *transfers, bool only_superseded)
{
	for (size_t index = transfers->pending.count; index-- > 0;)
		if (!only_superseded || transfers->pending.items[index]->is_superseded)
			give_up(transfers, index);
}

void transfers_free(struct transfers *transfers)
{
	transfers_abandon(transfers, false);
	vec_free(&transfers->pending);
}
