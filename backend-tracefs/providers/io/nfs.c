/*
 * nfs.c - io:nfs::, the reads and writes that the NFS client sends to its server.
 *
 * A buffer is one struct nfs_pgio_header, from its first request until it is released, which is
 * after any repeats. Those change its offset and count, so both are kept from the start. It names
 * no mount, so its file's whole path is known only from when that was opened.
 */
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/io/buffer.h"
#include "backend-tracefs/providers/io/devices.h"
#include "backend-tracefs/providers/io/transfers.h"
#include "dcore/base/linux.h"

enum {
	FMODE_WRITE = 2,
	MOST_FILES = 1 << 16
};

struct request {
	struct buffer buffer;
	int64_t offset;
	struct file *file; /* NULL unless a clause reads it */
	bool is_admitted;  /* its thread was, when it began: see run_admits() */
};

struct nfs_state {
	struct table requests; /* by the header's address */
	struct table files;    /* by the address of their struct nfs_open_context */
	struct gap_mark mark;
	uint64_t serial;
	bool counts_unpaired;
	struct tap *starts;
	const struct capture *started, *offset, *count, *mode, *direct, *device;
	const struct capture *released, *error;
	const struct capture *context, *new_context;
	const struct file_capture *file_capture, *new_file;
	struct request current; /* of the hit that is being heard; its serial is 0 if none is */
	struct device description;
	struct probe_file file;
};

static void forget_files(struct nfs_state *state)
{
	struct file **file;

	table_each(file, &state->files)
		file_release(*file);
	table_free(&state->files);
}

static void forget_all(struct nfs_state *state)
{
	struct request *request;

	forget_files(state);
	table_each(request, &state->requests)
		file_release(request->file);
	table_free(&state->requests);
}

static struct table *requests_at(struct nfs_state *state, const struct hit *hit)
{
	if (run_has_gap_since(hit->run, &state->mark, hit->timestamp))
		forget_all(state);
	file_release(state->current.file);
	state->current = (struct request){ 0 };
	return &state->requests;
}

/* Nothing says when a file has been closed, so the table is emptied when it is large. */
static void on_open(void *context, const struct hit *hit)
{
	struct nfs_state *state = context;
	uint64_t address = hit_value(hit, state->new_context);

	requests_at(state, hit);
	if (state->files.count == MOST_FILES)
		forget_files(state);

	struct file **file = table_insert(&state->files, &address, sizeof(address), NULL);

	file_release(*file);
	*file = hit_file(hit, state->new_file);
}

static struct file *file_of(const struct nfs_state *state, const struct hit *hit)
{
	uint64_t address = hit_value(hit, state->context);
	struct file **opened = table_find(&state->files, &address, sizeof(address));

	return opened ? file_share(*opened) : hit_file(hit, state->file_capture);
}

static void on_start(void *context, const struct hit *hit)
{
	struct nfs_state *state = context;
	uint64_t header = hit_value(hit, state->started);
	struct request *request =
		table_insert(requests_at(state, hit), &header, sizeof(header), NULL);
	int64_t offset = hit_value(hit, state->offset);
	int32_t flags = (hit_value(hit, state->mode) & FMODE_WRITE ? B_WRITE : B_READ) |
			(hit_value(hit, state->direct) ? B_PHYS : B_PAGEIO);

	if (flags == (B_WRITE | B_PAGEIO))
		flags |= B_ASYNC;
	file_release(request->file);
	*request = (struct request){
		{ ++state->serial, offset / SECTOR_SIZE, hit_value(hit, state->count),
		  hit_value(hit, state->device), .flags = flags | B_BUSY },
		offset,
		state->file_capture ? file_of(state, hit) : NULL,
		run_admits(hit->run, hit->timestamp, hit->tid),
	};
	state->current = *request;
	file_share(request->file);
}

static void on_release(void *context, const struct hit *hit)
{
	struct nfs_state *state = context;
	uint64_t header = hit_value(hit, state->released);
	struct request *request = table_find(requests_at(state, hit), &header, sizeof(header));
	struct buffer *buffer = &state->current.buffer;

	if (!request) {
		run_count_drops(hit->run,
				"io:nfs::done did not fire for I/O whose start was not seen",
				state->counts_unpaired);
		return;
	}
	state->current = *request;
	table_remove(&state->requests, request);
	buffer->error = -hit_value(hit, state->error);
	buffer->flags = (buffer->flags & ~B_BUSY) | B_DONE | (buffer->error ? B_ERROR : 0);
}

/* The end of a request belongs to the thread that began it, so this fires the probe itself. */
static bool fire_current(const struct stable_firing *event)
{
	struct nfs_state *state = event->state;
	const struct request *request = &state->current;
	uint32_t minor = request->buffer.device & ((1U << MINOR_BITS) - 1);
	int64_t *slots = event->firing->slots;

	if (!request->is_admitted)
		return false;
	state->description = (struct device){ request->buffer.device >> MINOR_BITS, minor, minor,
					      "nfs", .path = "<nfs>" };
	snprintf(state->description.name, sizeof(state->description.name), "nfs%u", minor);
	slots[SERIAL_SLOT] = request->buffer.serial;
	slots[BUFFER_SLOT] = extractor_add_memory(event->extractor, &request->buffer,
						  sizeof(request->buffer), false);
	slots[DEVICE_SLOT] = extractor_add_memory(event->extractor, &state->description,
						  sizeof(state->description), false);
	if (state->file_capture)
		slots[FILE_SLOT] = probe_file_add(event->extractor, &state->file, request->file,
						  request->offset);
	run_fire_admitted(event->hit->run, event->firing);
	return false;
}

static const struct stable_row rows[] = {
	{ "start", FUNCTION(nfs_initiate_pgio), .signature = &buffer_signature,
	  .adjust = fire_current },
	{ "done", FUNCTION(nfs_pgio_release), .signature = &buffer_signature,
	  .adjust = fire_current },
};

#define STARTED(member) MEMBER(ARG(2), nfs_pgio_header, member)

static int follow_requests(struct nfs_state *state, struct plan *plan, struct diag *diag)
{
	struct tap *starts = plan_named_tap(plan, FUNCTION(nfs_initiate_pgio), diag);
	struct tap *ends = starts ? plan_named_tap(plan, FUNCTION(nfs_pgio_release), diag) : NULL;

	if (!ends)
		return -1;
	state->requests.value_size = sizeof(struct request);
	state->starts = starts;
	state->started = tap_fetch(starts, ARG(2));
	state->offset = tap_fetch(starts, STARTED(offset));
	state->count = tap_fetch(starts, STARTED(count));
	state->mode = tap_fetch(starts, STARTED(rw_mode));
	state->direct = tap_fetch(starts, STARTED(dreq));
	state->device =
		tap_fetch(starts, MEMBER(MEMBER(STARTED(inode), inode, i_sb), super_block, s_dev));
	state->released = tap_fetch(ends, ARG(1));
	state->error = tap_fetch(ends, MEMBER(ARG(1), nfs_pgio_header, error));
	tap_listen(starts, (struct listener){ on_start, state, .sees_tracer = true });
	tap_listen(ends, (struct listener){ on_release, state, .sees_tracer = true });
	return 0;
}

static int follow_files(struct nfs_state *state, struct plan *plan, struct mounts *mounts,
			struct diag *diag)
{
	const struct fetch *dentry = MEMBER(STARTED(context), nfs_open_context, dentry);
	struct tap *opens = plan_named_tap(plan, FUNCTION(nfs_file_set_open_context), diag);

	if (!opens || mounts_follow(mounts, plan, diag) < 0)
		return -1;
	state->files.value_size = sizeof(struct file *);
	state->context = tap_fetch(state->starts, STARTED(context));
	state->file_capture =
		tap_file(state->starts, mounts, (struct file_source){ .dentry = dentry });
	state->new_context = tap_fetch(opens, ARG(2));
	state->new_file = tap_file(opens, mounts, (struct file_source){ .file = ARG(1) });
	tap_listen(opens, (struct listener){ on_open, state, .sees_tracer = true });
	return 0;
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct nfs_state *state = opaque;
	DIAG(cause);

	if (!state->starts && follow_requests(state, plan, diag) < 0)
		return -1;
	state->counts_unpaired |= !strcmp(probe->probe->name, "done");
	if (state->file_capture || !probe_takes_slots(plan, probe, 1 << FILE_SLOT))
		return 0;
	if (follow_files(state, plan, context->mounts, &cause) < 0)
		return probe_file_refuse(probe, &cause, diag);
	return 0;
}

static void free_state(void *opaque)
{
	struct nfs_state *state = opaque;

	forget_all(state);
	file_release(state->current.file);
}

struct kernel_provider *nfs_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"io",
		rows,
		COUNT_OF(rows),
		.module = "nfs",
		.sees_tracer = true,
		.state_size = sizeof(struct nfs_state),
		.prepare = prepare,
		.free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
