/*
 * fsinfo.c - the fsinfo provider: operations on files, whatever their file system.
 *
 * read and write fire on return, with the file that was noted on entry. The rest have no result
 * to give, and fire on entry.
 */
#include <fcntl.h>

#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/probe_file.h"

enum {
	BYTES_SLOT = 1,
	FILE_SLOT = 10,
	EXTRA = 11
};

/* Where the function has its file: a row's `detail`. */
enum naming {
	FILE_FIRST,
	PATH_FIRST,
	DENTRY_FIRST,
	DENTRY_SECOND,
	IN_FOLDER,
	IN_SECOND_FOLDER,
};

static const struct file_source sources[] = {
	[FILE_FIRST] = { .file = ARG(1) },
	[PATH_FIRST] = { .path = ARG(1) },
	[DENTRY_FIRST] = { .dentry = ARG(1) },
	[DENTRY_SECOND] = { .dentry = ARG(2) },
	[IN_FOLDER] = { .path = ARG(1), .dentry = ARG(2) },
	[IN_SECOND_FOLDER] = { .path = ARG(2), .dentry = ARG(3) },
};

struct call {
	struct file *file;
	int64_t offset;
	uint64_t gap_count;
};

/* A row whose file some clause reads. */
struct operation {
	struct fsinfo_state *state;
	const struct file_capture *file;
	const struct capture *position, *offset; /* of a read or write */
};

struct fsinfo_state {
	struct table operations; /* by row */
	struct table calls;	 /* by thread: the read or write that it is in */
	struct probe_file memory;
};

static const struct operation *operation_of(const struct stable_firing *event)
{
	const struct fsinfo_state *state = event->state;

	return table_find(&state->operations, &event->row, sizeof(event->row));
}

static void give_file(const struct stable_firing *event, struct file *file, int64_t offset)
{
	struct fsinfo_state *state = event->state;

	event->firing->slots[FILE_SLOT] =
		probe_file_add(event->extractor, &state->memory, file, offset);
	file_release(file);
}

static bool with_file(const struct stable_firing *event)
{
	const struct operation *operation = operation_of(event);

	if (operation)
		give_file(event, hit_file(event->hit, operation->file), NO_OFFSET);
	return true;
}

static bool if_creating(const struct stable_firing *event)
{
	return (event->firing->slots[EXTRA] & O_CREAT) && with_file(event);
}

static bool if_of_file(const struct stable_firing *event)
{
	return event->firing->slots[EXTRA] && with_file(event);
}

static void on_call(void *context, const struct hit *hit)
{
	const struct operation *operation = context;
	struct fsinfo_state *state = operation->state;
	struct call *call = table_insert(&state->calls, &hit->tid, sizeof(hit->tid), NULL);

	file_release(call->file);
	*call = (struct call){
		hit_file(hit, operation->file),
		hit_value(hit, operation->position) ? hit_value(hit, operation->offset) : NO_OFFSET,
		hit->run->gap_count,
	};
}

/* A call that began before tracing did has no file. Nor has one that spans a loss of records. */
static bool with_bytes(const struct stable_firing *event)
{
	struct fsinfo_state *state = event->state;
	int64_t *bytes = &event->firing->slots[BYTES_SLOT];

	*bytes = *bytes < 0 ? 0 : *bytes;
	if (!operation_of(event))
		return true;

	struct call *call = table_find(&state->calls, &event->hit->tid, sizeof(event->hit->tid));

	if (!call)
		return false;

	bool is_whole = run_pair_is_whole(event->hit->run, call->gap_count);

	give_file(event, call->file, call->offset);
	table_remove(&state->calls, call);
	return is_whole;
}

static const struct signature of_file = SIGNATURE(FILE_ARGUMENT(FILE_SLOT));
static const struct signature of_transfer =
	SIGNATURE(FILE_ARGUMENT(FILE_SLOT), PLAIN_ARGUMENT(BYTES_SLOT, "ssize_t"));

#define TRANSFER(name, function)                                                               \
	{                                                                                      \
		name, RETURN_FROM(function), { [BYTES_SLOT] = AS(RESULT, S64) }, &of_transfer, \
			with_bytes, .detail = FILE_FIRST                                       \
	}
#define OPERATION(name, function, naming)                                             \
	{                                                                             \
		name, FUNCTION(function), .signature = &of_file, .adjust = with_file, \
					  .detail = (naming)                          \
	}

static const struct stable_row rows[] = {
	TRANSFER("read", vfs_read),
	TRANSFER("read", vfs_readv),
	TRANSFER("write", vfs_write),
	TRANSFER("write", vfs_writev),
	{ "create",
	  FUNCTION(do_dentry_open),
	  { [EXTRA] = MEMBER(ARG(1), file, f_flags) },
	  &of_file,
	  if_creating,
	  .detail = FILE_FIRST },
	OPERATION("open", do_dentry_open, FILE_FIRST),
	OPERATION("close", filp_flush, FILE_FIRST),
	/* The directory's path is the first member of struct nameidata. */
	OPERATION("lookup", lookup_fast, PATH_FIRST),
	OPERATION("remove", security_path_unlink, IN_FOLDER),
	OPERATION("mkdir", security_path_mkdir, IN_FOLDER),
	OPERATION("rmdir", security_path_rmdir, IN_FOLDER),
	OPERATION("rename", security_path_rename, IN_FOLDER),
	OPERATION("link", security_path_link, IN_SECOND_FOLDER),
	OPERATION("symlink", security_path_symlink, IN_FOLDER),
	OPERATION("readlink", security_inode_readlink, DENTRY_FIRST),
	OPERATION("readdir", iterate_dir, FILE_FIRST),
	OPERATION("getattr", security_inode_getattr, PATH_FIRST),
	OPERATION("setattr", notify_change, DENTRY_SECOND),
	/* Where no types show which argument is the file. */
	{ "setattr", FUNCTION(notify_change_without_file), .route = 1 },
	OPERATION("ioctl", security_file_ioctl, FILE_FIRST),
	OPERATION("space", vfs_fallocate, FILE_FIRST),
	{ "map",
	  FUNCTION(security_mmap_file),
	  { [EXTRA] = ARG(1) },
	  &of_file,
	  if_of_file,
	  .detail = FILE_FIRST },
	{ "fsync", .refusal = "Linux has no one function that every fsync passes through; trace "
			      "syscall::fsync:entry and fdatasync, with fds[arg0]" },
	{ "seek", .refusal = "Linux has no one function that every seek passes through; trace "
			     "syscall::lseek:entry, with fds[arg0]" },
	{ "access", .refusal = "Linux checks access at every step of a path, with no name at hand; "
			       "trace syscall::*access*:entry" },
	{ "getpage", .refusal = "Linux has no such operation; trace io:::start" },
	{ "putpage", .refusal = "Linux has no such operation; trace io:::start" },
};

/* The fourth argument points to the file's position, unless the file is a stream. */
static void follow_calls(struct tap *tap, struct operation *operation)
{
	operation->position = tap_fetch(tap, ARG(4));
	operation->offset = tap_fetch(tap, AS(LOAD(ARG(4), 0), S64));
	tap_listen(tap, (struct listener){ on_call, .context = operation });
}

static int plan_file(struct provider_context *context, struct fsinfo_state *state,
		     struct plan *plan, const struct stable_row *row, struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, ENTRY_OF(row->site.function), diag);

	if (!tap || mounts_follow(context->mounts, plan, diag) < 0)
		return -1;

	struct operation *operation = table_insert(&state->operations, &row, sizeof(row), NULL);

	operation->state = state;
	operation->file = tap_file(tap, context->mounts, sources[row->detail]);
	if (row->site.kind == SITE_RETURN)
		follow_calls(tap, operation);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct fsinfo_state *state = opaque;
	DIAG(cause);

	state->operations.value_size = sizeof(struct operation);
	state->calls.value_size = sizeof(struct call);
	if (!probe_takes_slots(plan, probe, 1 << FILE_SLOT))
		return 0;
	for (const struct stable_row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (!row->route && !strcmp(row->name, probe->probe->name) &&
		    plan_file(context, state, plan, row, &cause) < 0)
			return probe_file_refuse(probe, &cause, diag);
	return 0;
}

static void free_state(void *opaque)
{
	struct fsinfo_state *state = opaque;
	struct call *call;

	table_each(call, &state->calls)
		file_release(call->file);
	table_free(&state->calls);
	table_free(&state->operations);
}

struct kernel_provider *fsinfo_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"fsinfo",	    rows,
		COUNT_OF(rows),	    .state_size = sizeof(struct fsinfo_state),
		.prepare = prepare, .free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
