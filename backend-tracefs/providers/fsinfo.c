/*
 * fsinfo.c - the fsinfo provider: operations on files, whatever their file system.
 *
 * read and write fire on return: see file_transfers.h. The rest have no result to give, and fire on
 * entry.
 */
#include <fcntl.h>

#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/file_transfers.h"

enum {
	BYTES_SLOT = 1,
	FILE_SLOT = 10,
	EXTRA = 11
};

/* Where the function has its file: a row's `detail`. That of a read or write is its transfer_end.
 */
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

struct fsinfo_state {
	struct table files; /* of struct file_capture *, by each row whose file some clause reads */
	struct file_transfers transfers;
	bool gives_file[TRANSFER_ENDS];
	struct probe_file memory;
};

static void give_file(const struct stable_firing *event, const struct file *file, int64_t offset)
{
	struct fsinfo_state *state = event->state;

	event->firing->slots[FILE_SLOT] =
		probe_file_add(event->extractor, &state->memory, file, offset);
}

static bool with_file(const struct stable_firing *event)
{
	const struct fsinfo_state *state = event->state;
	const struct file_capture **capture =
		table_find(&state->files, &event->row, sizeof(event->row));
	struct file *file = capture ? hit_file(event->hit, *capture) : NULL;

	if (file)
		give_file(event, file, NO_OFFSET);
	file_release(file);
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

static bool with_bytes(const struct stable_firing *event)
{
	struct fsinfo_state *state = event->state;
	enum transfer_end end = event->row->detail;
	int64_t *bytes = &event->firing->slots[BYTES_SLOT], offset;
	const struct file *file;

	if (!file_transfers_find(&state->transfers, event->hit, event->row->site.function, end,
				 *bytes < 0, &file, &offset))
		return false;
	*bytes = *bytes < 0 ? 0 : *bytes;
	if (state->gives_file[end])
		give_file(event, file, offset);
	return true;
}

static const struct signature of_file = SIGNATURE(FILE_ARGUMENT(FILE_SLOT));
static const struct signature of_transfer =
	SIGNATURE(FILE_ARGUMENT(FILE_SLOT), PLAIN_ARGUMENT(BYTES_SLOT, "ssize_t"));

#define TRANSFER(name, end, function, type, optional)                                           \
	{                                                                                       \
		name, RETURN_FROM(function), { [BYTES_SLOT] = AS(RESULT, type) }, &of_transfer, \
			with_bytes, end, .is_optional = (optional)                              \
	}
#define READ(function) TRANSFER("read", READ_END, function, S64, false)
#define WRITE(function) TRANSFER("write", WRITE_END, function, S64, false)
/* A kernel may have no sockets. */
#define RECEIVE(function) TRANSFER("read", READ_END, function, S32, true)
#define SEND(function) TRANSFER("write", WRITE_END, function, S32, true)
#define OPERATION(name, function, naming)                                             \
	{                                                                             \
		name, FUNCTION(function), .signature = &of_file, .adjust = with_file, \
					  .detail = (naming)                          \
	}

static const struct stable_row rows[] = {
	READ(vfs_read),
	READ(vfs_readv),
	READ(vfs_copy_file_range),
	READ(do_sendfile),
	READ(do_splice),
	RECEIVE(__sys_recvfrom),
	RECEIVE(____sys_recvmsg),
	WRITE(vfs_write),
	WRITE(vfs_writev),
	WRITE(vfs_copy_file_range),
	WRITE(do_sendfile),
	WRITE(do_splice),
	SEND(__sys_sendto),
	SEND(____sys_sendmsg),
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

static int plan_file(struct fsinfo_state *state, struct plan *plan, struct mounts *mounts,
		     const struct stable_row *row, struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, row->site, diag);

	if (!tap)
		return -1;
	*(const struct file_capture **)table_insert(&state->files, &row, sizeof(row), NULL) =
		tap_file(tap, mounts, sources[row->detail]);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

/* Without `mounts`, no clause reads the file. */
static int plan_row(struct fsinfo_state *state, struct plan *plan, struct mounts *mounts,
		    const struct stable_row *row, struct diag *diag)
{
	if (row->site.kind != SITE_RETURN)
		return mounts ? plan_file(state, plan, mounts, row, diag) : 0;
	state->gives_file[row->detail] = mounts;
	if (!site_resolve(plan->system, row->site).name)
		return 0;
	return file_transfers_plan(&state->transfers, plan, mounts, row->site.function, row->detail,
				   diag);
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct fsinfo_state *state = opaque;
	struct mounts *mounts =
		probe_takes_slots(plan, probe, 1 << FILE_SLOT) ? context->mounts : NULL;
	DIAG(cause);

	state->files.value_size = sizeof(struct file_capture *);
	for (const struct stable_row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (!row->route && !strcmp(row->name, probe->probe->name) &&
		    plan_row(state, plan, mounts, row, &cause) < 0)
			return probe_file_refuse(probe, &cause, diag);
	if (mounts && mounts_follow(mounts, plan, &cause) < 0)
		return probe_file_refuse(probe, &cause, diag);
	return 0;
}

static void free_state(void *opaque)
{
	struct fsinfo_state *state = opaque;

	file_transfers_free(&state->transfers);
	table_free(&state->files);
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
