/*
 * io.c - the io provider.
 *
 * A buffer is one bio, from its submission to the first block device until its last sector has
 * completed. arg0 and b_addr are its serial number, so they are the same at each of its probes.
 */
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/io/block.h"
#include "backend-tracefs/providers/io/buffer.h"
#include "backend-tracefs/providers/io/devices.h"
#include "dcore/base/text.h"

struct io_state {
	struct block_layer block;
	struct table devices;
	bool follows_waits, tells_kinds;
	struct buffer buffer;
	struct probe_file file;
};

static struct buffer describe_buffer(const struct transfer *transfer)
{
	struct extent extent = transfer->extent;
	int32_t flags = (extent.is_write ? B_WRITE : B_READ) |
			(transfer->remaining ? B_BUSY : B_DONE) |
			(transfer->is_async ? B_ASYNC : 0) | (transfer->error ? B_ERROR : 0) |
			(transfer->is_direct ? B_PHYS : 0) | (transfer->is_paged ? B_PAGEIO : 0);

	return (struct buffer){ transfer->serial, extent.sector, extent.count * SECTOR_SIZE,
				extent.device,	  flags,	 transfer->error };
}

/* Returns whether the transfer is one that probes fire for. */
static bool describe(const struct stable_firing *event, const struct transfer *transfer)
{
	struct io_state *state = event->state;
	int64_t *slots = event->firing->slots;

	if (!transfer || transfer->is_relayed)
		return false;

	const struct device *device =
		device_find(&state->devices, transfer->extent.device,
			    system_has(event->context->system, FEATURE_PROCFS));

	state->buffer = describe_buffer(transfer);
	slots[SERIAL_SLOT] = transfer->serial;
	slots[BUFFER_SLOT] = extractor_add_memory(event->extractor, &state->buffer,
						  sizeof(state->buffer), false);
	slots[DEVICE_SLOT] = extractor_add_memory(event->extractor, device, sizeof(*device), false);
	if (state->block.submissions)
		slots[FILE_SLOT] = probe_file_add(event->extractor, &state->file, transfer->file,
						  transfer->offset);
	return true;
}

static bool starts(const struct stable_firing *event)
{
	return describe(event, ((struct io_state *)event->state)->block.started);
}

/* One event ends all the transfers that were merged into its request. */
static bool fire_each_finished(const struct stable_firing *event)
{
	struct block_layer *block = &((struct io_state *)event->state)->block;
	size_t own_snapshots = event->firing->snapshot_count;

	vec_each(transfer, &block->finished) {
		event->firing->snapshot_count = own_snapshots;
		if (transfer->is_admitted && describe(event, transfer))
			run_fire_admitted(event->hit->run, event->firing);
	}
	return false;
}

static struct io_wait *wait_of(const struct io_state *state, int32_t tid)
{
	return table_find(&state->block.waits, &tid, sizeof(tid));
}

static bool waits(const struct stable_firing *event)
{
	const struct io_state *state = event->state;
	const struct io_wait *wait = wait_of(state, event->hit->tid);

	return wait && run_pair_is_whole(event->hit->run, wait->gap_count) &&
	       describe(event, &wait->transfer);
}

static void end_wait(struct io_state *state, int32_t tid)
{
	struct io_wait *wait = wait_of(state, tid);

	if (!wait)
		return;
	file_release(wait->transfer.file);
	table_remove(&state->block.waits, wait);
}

static void on_sleep(void *context, const struct hit *hit)
{
	struct io_state *state = context;

	block_layer_mind_gaps(&state->block, hit);
	end_wait(state, hit->tid);

	const struct transfer *transfer = transfers_oldest_of(&state->block.transfers, hit->tid);

	if (!transfer)
		return;
	*(struct io_wait *)table_insert(&state->block.waits, &hit->tid, sizeof(hit->tid), NULL) =
		(struct io_wait){ *transfer, hit->run->gap_count };
	file_share(transfer->file);
}

static bool has_waited(const struct stable_firing *event)
{
	bool fires = waits(event);

	end_wait(event->state, event->hit->tid);
	return fires;
}

const struct signature buffer_signature =
	SIGNATURE(TRANSLATED_ARGUMENT(BUFFER_SLOT, "struct __io_buffer *", "bufinfo_t *"),
		  TRANSLATED_ARGUMENT(DEVICE_SLOT, "struct __io_device *", "devinfo_t *"),
		  FILE_ARGUMENT(FILE_SLOT));

static const struct stable_row rows[] = {
	{ "start", TRACEPOINT("block", "block_bio_queue"), .signature = &buffer_signature,
	  .adjust = starts },
	/* A recording may hold only this, which can fire in a kernel thread. */
	{ "start", TRACEPOINT("block", "block_rq_issue"), .adjust = starts, .route = 1 },
	{ "done", TRACEPOINT("block", "block_rq_complete"), .signature = &buffer_signature,
	  .adjust = fire_each_finished },
	{ "done", TRACEPOINT("block", "block_bio_complete"), .adjust = fire_each_finished,
	  .is_optional = true },
	{ "wait-start", FUNCTION(io_schedule), .signature = &buffer_signature, .adjust = waits,
	  .is_optional = true },
	{ "wait-start", FUNCTION(io_schedule_timeout), .adjust = waits },
	{ "wait-done", RETURN_FROM(io_schedule), .signature = &buffer_signature,
	  .adjust = has_waited, .is_optional = true },
	{ "wait-done", RETURN_FROM(io_schedule_timeout), .adjust = has_waited },
};

static int follow_waits(struct io_state *state, struct plan *plan, struct diag *diag)
{
	state->follows_waits = true;
	for (const struct stable_row *row = rows; row < rows + COUNT_OF(rows); row++) {
		if (row->adjust != waits ||
		    (row->is_optional && !site_resolve(plan->system, row->site).name))
			continue;

		struct tap *tap = plan_named_tap(plan, row->site, diag);

		if (!tap)
			return -1;
		tap_listen(tap, (struct listener){ on_sleep, state, .sees_tracer = true });
	}
	return 0;
}

static int plan_kinds(struct io_state *state, struct plan *plan, struct mounts *mounts,
		      struct diag *diag)
{
	struct block_layer *block = &state->block;
	struct loc use = NO_LOC;
	DIAG(cause);

	for (size_t i = 0; i < plan->needs->count && !is_needed(use); i++)
		use = plan->needs->clauses[i].facts[FACT_BUFFER_KINDS];
	if (!is_needed(use) || state->tells_kinds)
		return 0;
	state->tells_kinds = true;
	block->submissions = block->submissions ?: submissions_plan(plan, mounts, &cause);
	if (block->submissions && submissions_tell_kinds(block->submissions, plan, &cause) == 0)
		return 0;

	const char *reason = strbuf_text(&cause.text);

	return diag_error(diag, use, NULL, "B_PHYS and B_PAGEIO cannot be known: %.*s",
			  (int)strcspn(reason, "\n"), reason);
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct io_state *state = opaque;
	struct block_layer *block = &state->block;
	DIAG(cause);

	state->devices.value_size = sizeof(struct device);
	state->block.waits.value_size = sizeof(struct io_wait);
	if (!block->is_planned && block_layer_plan(block, plan, probe_loc(probe), diag) < 0)
		return -1;
	block->counts_unpaired |= !strcmp(probe->probe->name, "done");
	if (probe_takes_slots(plan, probe, 1 << FILE_SLOT) && !block->submissions &&
	    !(block->submissions = submissions_plan(plan, context->mounts, &cause)))
		return probe_file_refuse(probe, &cause, diag);
	if (plan_kinds(state, plan, context->mounts, diag) < 0)
		return -1;
	if (!state->follows_waits && text_starts_with(probe->probe->name, "wait"))
		return follow_waits(state, plan, diag);
	return 0;
}

static void free_state(void *opaque)
{
	struct io_state *state = opaque;
	struct io_wait *wait;

	table_each(wait, &state->block.waits)
		file_release(wait->transfer.file);
	table_free(&state->block.waits);
	table_free(&state->devices);
	block_layer_free(&state->block);
}

struct kernel_provider *io_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"io",
		rows,
		COUNT_OF(rows),
		.module_apart = "nfs",
		.sees_tracer = true,
		.state_size = sizeof(struct io_state),
		.prepare = prepare,
		.free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
