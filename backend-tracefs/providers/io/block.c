#include "backend-tracefs/providers/io/block.h"

#include <errno.h>

#include "backend-tracefs/providers/probe_file.h"

enum {
	MOST_RELAYED = 1 << 16,
	RWBS_SIZE = 16
};

struct block_event {
	struct block_layer *block;
	void (*apply)(const struct block_event *event, const struct hit *hit, struct extent extent);
	const struct capture *device, *sector, *count, *rwbs, *error, *old_device, *old_sector;
};

struct sector_key {
	uint64_t device, sector;
};

static bool take_relayed(struct block_layer *block, uint32_t device, uint64_t sector)
{
	struct sector_key key = { device, sector };
	unsigned *count = table_find(block->relayed, &key, sizeof(key));

	if (count && !--*count)
		table_remove(block->relayed, count);
	return count;
}

/* A partition moves the sector once more, on the same disk. */
static void remap(const struct block_event *event, const struct hit *hit, struct extent extent)
{
	struct block_layer *block = event->block;
	struct extent old = { hit_value(hit, event->old_device),
			      .sector = hit_value(hit, event->old_sector) };
	struct sector_key key = { extent.device, extent.sector };

	if (block->submissions)
		submissions_remap(block->submissions, hit, old.device);
	if (!take_relayed(block, extent.device, old.sector) &&
	    (old.device == extent.device || !transfers_cover(&block->transfers, old)))
		return;
	if (block->relayed->count == MOST_RELAYED)
		table_free(block->relayed);
	++*(unsigned *)table_insert(block->relayed, &key, sizeof(key), NULL);
}

static void queue(const struct block_event *event, const struct hit *hit, struct extent extent)
{
	struct block_layer *block = event->block;
	char rwbs[RWBS_SIZE];

	hit_text(hit, event->rwbs, rwbs, sizeof(rwbs));

	/* Nobody waits for a read-ahead, or for a write that is not marked synchronous. */
	struct transfer transfer = {
		extent,
		.time = hit->timestamp,
		.tid = hit->tid,
		.is_async = extent.is_write ? !strchr(rwbs, 'S') : !!strchr(rwbs, 'A'),
		.is_admitted = run_admits(hit->run, hit->timestamp, hit->tid),
		.is_relayed = take_relayed(block, extent.device, extent.sector),
		.offset = NO_OFFSET,
	};

	transfer.is_relayed |= clones_claim(block->clones, hit);
	if (!block->submissions || submissions_claim(block->submissions, hit, &transfer) ||
	    transfer.is_relayed)
		block->started = transfers_start(&block->transfers, transfer);
	else
		run_count_drops(hit->run, "the record that names an I/O's file was lost", 1);
}

static int *noted_error(const struct block_layer *block, const struct hit *hit)
{
	int32_t key[] = { hit->cpu, context_level(hit->flags) };

	return table_insert(block->errors, key, sizeof(key), NULL);
}

static void note_error(void *context, const struct hit *hit)
{
	const struct block_event *event = context;

	*noted_error(event->block, hit) = -(int)hit_value(hit, event->error);
}

/* A positive number is a driver's own code. */
static int error_of(const struct block_event *event, const struct hit *hit)
{
	int64_t code = hit_value(hit, event->error);

	return event->block->errors ? *noted_error(event->block, hit) : code > 0 ? EIO : (int)-code;
}

static void complete(const struct block_event *event, const struct hit *hit, struct extent extent)
{
	transfers_complete(&event->block->transfers, extent, error_of(event, hit),
			   &event->block->finished);
}

static void complete_end(const struct block_event *event, const struct hit *hit,
			 struct extent extent)
{
	transfers_complete_end(&event->block->transfers, extent, -hit_value(hit, event->error),
			       &event->block->finished);
}

static void forget_event(struct block_layer *block)
{
	vec_each(transfer, &block->finished)
		file_release(transfer->file);
	block->finished.count = 0;
	block->started = NULL;
}

void block_layer_mind_gaps(struct block_layer *block, const struct hit *hit)
{
	if (!run_has_gap_since(hit->run, &block->last_look, hit->timestamp))
		return;
	transfers_abandon(&block->transfers, false);
	table_free(block->relayed);
}

static void tell_waiters(const struct block_layer *block)
{
	vec_each(transfer, &block->finished) {
		struct io_wait *wait =
			table_find(&block->waits, &transfer->tid, sizeof(transfer->tid));

		if (wait && wait->transfer.serial == transfer->serial) {
			wait->transfer.remaining = 0;
			wait->transfer.error = transfer->error;
		}
	}
}

/* Flushes, discards and commands move no data; nor do those with a Z, for zones and zeroes. */
static void hear(void *context, const struct hit *hit)
{
	const struct block_event *event = context;
	char rwbs[RWBS_SIZE];

	forget_event(event->block);
	block_layer_mind_gaps(event->block, hit);
	hit_text(hit, event->rwbs, rwbs, sizeof(rwbs));

	struct extent extent = { hit_value(hit, event->device), hit_value(hit, event->sector),
				 (uint32_t)hit_value(hit, event->count), !!strchr(rwbs, 'W') };

	if (extent.count && extent.sector + extent.count > extent.sector && strpbrk(rwbs, "RW") &&
	    !strchr(rwbs, 'Z'))
		event->apply(event, hit, extent);
	tell_waiters(event->block);
}

static void report(void *context, struct run *run, uint64_t now)
{
	struct block_layer *block = context;
	struct printer *printer = run->printer;

	if (now == UINT64_MAX)
		transfers_abandon(&block->transfers, true);
	if (block->lacks_submitters)
		printer->notice(printer, "the recording lacks block:block_bio_queue, so io:::start "
					 "fires in the thread that issued a request to its driver");
	block->lacks_submitters = false;
	if (!block->counts_unpaired)
		return;
	run_count_drops(run, "io:::done did not fire for I/O whose completion was not seen",
			block->transfers.unfinished);
	run_count_drops(run, "io:::done did not fire for I/O whose start was not seen",
			block->transfers.unstarted);
	block->transfers.unfinished = block->transfers.unstarted = 0;
}

/* Before Linux 4.12 the event has only what the driver chose to leave in the request. */
static int follow_errors(struct block_layer *block, struct plan *plan, struct diag *diag)
{
	const struct event_format *format =
		system_event(plan->system, "block", "block_rq_complete");

	if (!format || event_field_find(format, "error") ||
	    system_lacks(plan->system, FEATURE_CONTROL))
		return 0;

	struct tap *tap = plan_named_tap(plan, FUNCTION(blk_update_request), diag);

	if (!tap)
		return -1;

	struct block_event event = { block, .error = tap_fetch(tap, AS(ARG(2), S32)) };

	block->errors = plan_table(plan, sizeof(int));
	tap_listen(tap,
		   (struct listener){ note_error, arena_copy(&plan->arena, &event, sizeof(event)),
				      .sees_tracer = true });
	return 0;
}

static int follow(struct plan *plan, struct block_event event, const char *name, struct loc loc,
		  struct diag *diag)
{

	struct tap *tap = plan_tap(plan, TRACEPOINT("block", name), loc, diag);

	if (!tap)
		return -1;
	event.device = tap_field(tap, "dev");
	event.sector = tap_field(tap, "sector");
	event.count = tap_field(tap, "nr_sector");
	event.rwbs = tap_field(tap, "rwbs");
	if (event.apply == remap) {
		event.old_device = tap_field(tap, "old_dev");
		event.old_sector = tap_field(tap, "old_sector");
	} else if (event.apply != queue) {
		event.error =
			tap_field(tap, event_field_find(tap->event, "errors") ? "errors" : "error");
	}
	tap_listen(tap, (struct listener){ hear, arena_copy(&plan->arena, &event, sizeof(event)),
					   .sees_tracer = true });
	return 0;
}

int block_layer_plan(struct block_layer *block, struct plan *plan, struct loc loc,
		     struct diag *diag)
{
	static const struct {
		const char *name;
		struct block_event event;
	} events[] = {
		{ "block_bio_queue", { .apply = queue } },
		{ "block_bio_remap", { .apply = remap } },
		{ "block_rq_complete", { .apply = complete } },
		{ "block_bio_complete", { .apply = complete_end } },
	};

	block->is_planned = true;
	block->relayed = plan_table(plan, sizeof(unsigned));
	block->clones = clones_plan(plan);
	block->lacks_submitters = !system_event(plan->system, "block", events[0].name);
	vec_push(&plan->timers, (struct timer){ report, block });
	for (size_t i = 0; i < COUNT_OF(events); i++) {
		const char *name =
			!i && block->lacks_submitters ? "block_rq_issue" : events[i].name;
		struct block_event event = events[i].event;

		event.block = block;
		if ((!i || system_event(plan->system, "block", name)) &&
		    follow(plan, event, name, loc, diag) < 0)
			return -1;
	}
	return follow_errors(block, plan, diag);
}

void block_layer_free(struct block_layer *block)
{
	forget_event(block);
	vec_free(&block->finished);
	transfers_free(&block->transfers);
	submissions_free(block->submissions);
}
