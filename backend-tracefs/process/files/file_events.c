/* file_events.c - the events that change threads' descriptors and directories. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend-tracefs/capture/byte_range.h"
#include "backend-tracefs/process/files/file_capture.h"
#include "backend-tracefs/process/files/files.h"

enum {
	MOST_VALUES = 3,
	ABI_COUNT = 2, /* the kernel's own, and that of 32 bits */
	/* As many bits of the close-on-exec bitmap as one fetch takes. */
	BITMAP_SIZE = 512,
	SETTABLE_FLAGS = O_APPEND | O_NONBLOCK | O_ASYNC | O_DIRECT | O_NOATIME,
};

struct change {
	struct files *files;
	struct holdings *own; /* the current thread's */
	const struct hit *hit;
	const struct subscription *subscription;
	int64_t values[MOST_VALUES];
};

struct change_row {
	enum file_detail detail;
	struct site site;
	void (*apply)(const struct change *change);
	const struct fetch *values[MOST_VALUES];
	struct file_source source;
	const struct fetch *bitmap;
	int64_t only;	  /* if not 0, what the first value must be */
	bool is_optional; /* the kernel has no such change unless it has the function */
	/* The compiler may have folded the function into these, which handle its system call. */
	enum kernel_function handlers[ABI_COUNT];
	int extra_arguments; /* that the function has before the call's */
};

struct subscription {
	struct files *files;
	const struct change_row *row;
	const struct capture *values[MOST_VALUES];
	const struct byte_range *bitmap;
	const struct file_capture *file;
};

static struct descriptors *inherit(struct holdings *parent, enum holding which, bool is_shared)
{
	if (is_shared)
		return descriptors_share(parent->tables[which]);
	if (which == OPEN_FILES && parent->for_child)
		return descriptors_share(parent->for_child);
	return descriptors_copy(parent->tables[which]);
}

static void drop_copy(struct holdings *holdings)
{
	descriptors_release(holdings->for_child);
	holdings->for_child = NULL;
}

/* A fork takes its copy well before it announces the child, and other threads go on meanwhile. */
static void copy_for_child(const struct change *change)
{
	drop_copy(change->own);
	change->own->for_child = descriptors_copy(change->own->tables[OPEN_FILES]);
}

/* The child, and the flags of clone(). A parent that was seeded later may have changed since. */
static void start_thread(const struct change *change)
{
	static const int sharing[] = { [OPEN_FILES] = CLONE_FILES, [DIRECTORIES] = CLONE_FS };
	struct holdings *child = holdings_of(&change->files->threads, change->values[0]);
	uint64_t now = change->hit->timestamp;

	for (int which = 0; which < HOLDING_COUNT && child->seeded_at < now; which++) {
		bool is_shared = change->values[1] & sharing[which];

		holdings_set(child, which,
			     is_shared || change->own->seeded_at < now
				     ? inherit(change->own, which, is_shared)
				     : descriptors_create(false));
	}
	drop_copy(change->own);
}

/* The task table has heard first, and knows whether the id is in use again. */
static void free_thread(const struct change *change)
{
	if (!task_find(&change->files->tasks->table, change->values[0]))
		holdings_remove(&change->files->threads, change->values[0]);
}

/* A later thread that calls exec goes on under the first one's id. */
static void begin_exec(const struct change *change)
{
	const struct task *task = task_find(&change->files->tasks->table, change->hit->tid);

	if (!task || !task->process)
		return;

	struct holdings *first = holdings_of(&change->files->threads, task->process->pid);

	for (int which = 0; which < HOLDING_COUNT; which++)
		holdings_set(first, which, descriptors_share(change->own->tables[which]));
}

static void begin_call(const struct change *change)
{
	change->own->is_in_call = true;
	change->own->call[0] = change->values[1];
	change->own->call[1] = change->values[2];
}

static bool ends_call_well(const struct change *change)
{
	bool was_in_call = change->own->is_in_call;

	change->own->is_in_call = false;
	return was_in_call && change->values[0] == 0;
}

static void finish_unshare(const struct change *change)
{
	struct holdings *own = change->own;

	if (!ends_call_well(change))
		return;
	if (own->call[0] & CLONE_FILES)
		descriptors_unshare(&own->tables[OPEN_FILES]);
	if (own->call[0] & (CLONE_FS | CLONE_NEWNS | CLONE_NEWUSER))
		descriptors_unshare(&own->tables[DIRECTORIES]);
	drop_copy(own);
}

/* The descriptor, and the file's address. */
static void install(const struct change *change)
{
	struct file *file = file_intern(&change->files->by_address, change->values[1],
					hit_file(change->hit, change->subscription->file));

	descriptors_set(change->own->tables[OPEN_FILES], change->values[0],
			(struct descriptor){ file, true });
}

static void close_one(const struct change *change)
{
	descriptors_close(change->own->tables[OPEN_FILES], change->values[0], change->values[0]);
}

/* The first, the last and the flags. */
static void close_many(const struct change *change)
{
	struct descriptors **table = &change->own->tables[OPEN_FILES];
	int64_t flags = change->values[2];

	if (change->values[0] > change->values[1] ||
	    (flags & ~(int64_t)(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC)))
		return;
	if (flags & CLOSE_RANGE_UNSHARE)
		descriptors_unshare(table);
	if (!(flags & CLOSE_RANGE_CLOEXEC))
		descriptors_close(*table, change->values[0], change->values[1]);
}

static bool has_bit(const uint8_t *bitmap, size_t bit)
{
	unsigned long word;

	memcpy(&word, bitmap + bit / LONG_BIT * sizeof(word), sizeof(word));
	return word >> bit % LONG_BIT & 1;
}

/* The size of the kernel's table. */
static void close_on_exec(const struct change *change)
{
	struct descriptors **table = &change->own->tables[OPEN_FILES];
	const uint8_t *bitmap = hit_range(change->hit, change->subscription->bitmap);

	drop_copy(change->own);
	descriptors_unshare(table);
	for (size_t fd = 0; fd < (*table)->entries.count && fd < (size_t)change->values[0]; fd++) {
		bool is_known = fd < (size_t)CHAR_BIT * BITMAP_SIZE;

		if ((*table)->entries.items[fd].file && (!is_known || has_bit(bitmap, fd)))
			descriptors_set(*table, fd, (struct descriptor){ .is_known = is_known });
	}
}

static void set_flags(const struct holdings *own, uint64_t fd, int mask, int flags)
{
	struct file *file = descriptors_get(own->tables[OPEN_FILES], fd).file;

	if (file && !(file->flags & O_PATH))
		file->flags = (file->flags & ~mask) | (flags & mask);
}

static void finish_set_flags(const struct change *change)
{
	if (ends_call_well(change))
		set_flags(change->own, change->own->call[0], SETTABLE_FLAGS, change->own->call[1]);
}

/* The request, the descriptor, and whether to turn it on. */
static void set_nonblocking(const struct change *change)
{
	set_flags(change->own, change->values[1], O_NONBLOCK, change->values[2] ? O_NONBLOCK : 0);
}

static void change_directory(const struct change *change)
{
	bool is_root = change->subscription->row->detail == FILE_ROOT_DIRECTORY;

	descriptors_set(
		change->own->tables[DIRECTORIES], is_root ? ROOT_DIRECTORY : WORKING_DIRECTORY,
		(struct descriptor){ hit_file(change->hit, change->subscription->file), true });
}

#define DESCRIPTOR_TABLE MEMBER(ARG(1), files_struct, fdt)

static const struct change_row rows[] = {
	{ FILE_THREADS, TRACEPOINT("task", "task_newtask"), start_thread,
	  .values = { FIELD("pid"), FIELD("clone_flags") } },
	{ FILE_THREADS, TRACEPOINT("sched", "sched_process_free"), free_thread,
	  .values = { FIELD("pid") } },
	{ FILE_THREADS, FUNCTION(begin_new_exec), .apply = begin_exec },
	{ FILE_THREADS, FUNCTION(ksys_unshare), begin_call, .values = { [1] = ARG(1) } },
	{ FILE_THREADS, RETURN_FROM(ksys_unshare), finish_unshare, .values = { AS(RESULT, S32) } },
	{ FILE_DESCRIPTORS, FUNCTION(dup_fd), .apply = copy_for_child },
	{ FILE_DESCRIPTORS,
	  FUNCTION(fd_install),
	  install,
	  { AS(ARG(1), U32), ARG(2) },
	  .source.file = ARG(2) },
	/* Before Linux 5.11 either of the two may be inlined, so a file may be installed twice. */
	{ FILE_DESCRIPTORS,
	  FUNCTION(__fd_install),
	  install,
	  { AS(ARG(2), U32), ARG(3) },
	  .source.file = ARG(3),
	  .is_optional = true },
	{ FILE_DESCRIPTORS,
	  FUNCTION(do_dup2),
	  install,
	  { AS(ARG(3), U32), ARG(2) },
	  .source.file = ARG(2) },
	{ FILE_DESCRIPTORS, FUNCTION(file_close_fd_locked), close_one,
	  .values = { AS(ARG(2), U32) } },
	{ FILE_DESCRIPTORS,
	  FUNCTION(__close_fd_get_file),
	  close_one,
	  { AS(ARG(1), U32) },
	  .is_optional = true },
	{ FILE_DESCRIPTORS,
	  FUNCTION(do_close_on_exec),
	  close_on_exec,
	  { MEMBER(DESCRIPTOR_TABLE, fdtable, max_fds) },
	  .bitmap = MEMBER(DESCRIPTOR_TABLE, fdtable, close_on_exec) },
	{ FILE_DESCRIPTORS,
	  FUNCTION(__close_range),
	  close_many,
	  { AS(ARG(1), U32), AS(ARG(2), U32), AS(ARG(3), U32) },
	  .is_optional = true,
	  .handlers = { FN_sys_close_range, FN___ia32_sys_close_range } },
	{ FILE_FLAGS,
	  FUNCTION(do_fcntl),
	  begin_call,
	  { AS(ARG(2), U32), AS(ARG(1), U32), AS(ARG(3), U32) },
	  .only = F_SETFL,
	  .handlers = { FN_sys_fcntl } },
	{ FILE_FLAGS, RETURN_FROM(do_fcntl), finish_set_flags, .values = { AS(RESULT, S32) },
	  .handlers = { FN_sys_fcntl } },
	{ FILE_FLAGS,
	  FUNCTION(do_vfs_ioctl),
	  set_nonblocking,
	  { AS(ARG(3), U32), AS(ARG(2), U32), AS(USER_LOAD(ARG(4), 0), S32) },
	  .only = FIONBIO,
	  .handlers = { FN_sys_ioctl },
	  .extra_arguments = 1 },
	{ FILE_WORKING_DIRECTORY, FUNCTION(set_fs_pwd), change_directory, .source.path = ARG(2) },
	{ FILE_ROOT_DIRECTORY, FUNCTION(set_fs_root), change_directory, .source.path = ARG(2) },
};

static void hear(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct change change = { subscription->files, .hit = hit, .subscription = subscription };

	for (int i = 0; i < MOST_VALUES; i++)
		change.values[i] =
			subscription->values[i] ? hit_value(hit, subscription->values[i]) : 0;
	if (subscription->row->only && change.values[0] != subscription->row->only)
		return;
	change.own = holdings_of(&subscription->files->threads, hit->tid);
	subscription->row->apply(&change);
}

static int plan_row(struct files *files, struct plan *plan, const struct change_row *row,
		    struct diag *diag)
{
	struct subscription *subscription = arena_new(&plan->arena, struct subscription);
	struct tap *tap = plan_named_tap(plan, row->site, diag);
	struct listener listener = { hear, subscription, .keeps_table = true };

	if (!tap)
		return -1;
	*subscription = (struct subscription){ .files = files, .row = row };
	for (int i = 0; i < MOST_VALUES; i++)
		if (row->values[i])
			subscription->values[i] = tap_fetch(tap, row->values[i]);
	if (row->source.file || row->source.path)
		subscription->file = tap_file(tap, files->mounts, row->source);
	if (row->bitmap)
		subscription->bitmap =
			tap_fetch_bytes(tap, (struct place){ .base = row->bitmap }, BITMAP_SIZE);
	if (row->only && subscription->values[0])
		listener.filter = arena_printf(&plan->arena, "%s==%lld",
					       subscription->values[0]->name, (long long)row->only);
	tap_listen(tap, listener);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

static bool has_site(struct plan *plan, const struct change_row *row)
{
	return site_resolve(plan->system, row->site).name;
}

/* With offsets, a handler's argument points to the registers in which the caller had the call's. */
static const struct fetch *from_registers(struct arena *arena, const struct fetch *fetch,
					  const uint16_t *offsets, int first)
{
	if (fetch->op == FETCH_PARAMETER)
		return fetch_keep(arena, offsets ? LOAD(ARG(1), offsets[fetch->number - first])
						 : ARG(fetch->number - first + 1));

	struct fetch *copy = arena_copy(arena, fetch, sizeof(*fetch));

	if (fetch->from)
		copy->from = from_registers(arena, fetch->from, offsets, first);
	return copy;
}

static const struct change_row *row_at_handler(struct plan *plan, const struct change_row *row,
					       size_t abi)
{
	const struct call_handlers *handlers = system_handlers(plan->system);
	const uint16_t *offsets = abi ? system_arch(plan->system)->compat_argument_offsets
				  : handlers->takes_arguments ? NULL
							      : handlers->argument_offsets;
	struct change_row *moved = arena_copy(&plan->arena, row, sizeof(*row));

	moved->site.function = row->handlers[abi];
	for (int i = 0; i < MOST_VALUES && row->values[i]; i++)
		moved->values[i] = from_registers(&plan->arena, row->values[i], offsets,
						  1 + row->extra_arguments);
	return moved;
}

/* The handlers will do only if no call can go round them. */
static bool is_folded(struct plan *plan, const struct change_row *row)
{
	struct system *system = plan->system;

	return row->handlers[0] && site_obstacle(system, row->site, true) &&
	       system_handlers(system) && site_resolve(system, ENTRY_OF(row->handlers[0])).name &&
	       (row->handlers[1] || system_handlers(system)->takes_arguments ||
		system_lacks(system, FEATURE_COMPAT));
}

static bool is_absent(struct plan *plan, const struct change_row *row)
{
	return row->is_optional && !has_site(plan, row) &&
	       !(row->handlers[0] && system_function(plan->system, row->handlers[0])->name);
}

static int plan_change(struct files *files, struct plan *plan, const struct change_row *row,
		       struct diag *diag)
{
	if (!is_folded(plan, row))
		return is_absent(plan, row) ? 0 : plan_row(files, plan, row, diag);
	for (size_t abi = 0; abi < ABI_COUNT && row->handlers[abi]; abi++) {
		const struct change_row *moved = row_at_handler(plan, row, abi);

		if (has_site(plan, moved) && plan_row(files, plan, moved, diag) < 0)
			return -1;
	}
	return 0;
}

/* The second function came when binder stopped that. */
static bool has_foreign_changes(struct system *system)
{
	return system_function(system, FN___fd_install)->name &&
	       !system_function(system, FN___close_fd_get_file)->name &&
	       system_function(system, FN_binder_ioctl)->name;
}

int file_events_plan(struct files *files, struct plan *plan, unsigned details, struct diag *diag)
{
	if ((details & FILE_DESCRIPTORS) && has_foreign_changes(plan->system))
		return diag_fail(diag, "before Linux 5.0, binder changes one process's descriptors "
				       "from within another, and no probe shows which");
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if ((rows[i].detail & details) && plan_change(files, plan, &rows[i], diag) < 0)
			return -1;
	return 0;
}
