#include "backend-tracefs/process/files/mounts.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "backend-tracefs/process/files/file.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/tracefs/cgroup_mounts.h"
#include "dcore/base/linux.h"
#include "dcore/base/text.h"

enum {
	LARGEST_MOUNT_LIST = 64 << 20,
	DEEPEST_MOUNT = 256,
	NO_PARENT = -1,
	SYSTEM_NAME_SIZE = 32
};

struct mount {
	int32_t parent_id;
	char *path;	  /* NULL if unknown */
	bool is_absolute; /* or else the path is from the parent's mount point */
	bool is_whole;	  /* shows its file system from the root */
	bool has_gone;
	uint32_t device;
	uint64_t since;
	char system[SYSTEM_NAME_SIZE]; /* only if /proc showed it */
};

struct mounts {
	struct model model;
	struct table by_id;
	struct table views; /* each namespace and root directory whose list has been read */
	bool is_followed;
	const struct capture *gone_id;
};

struct attachment {
	struct mounts *mounts;
	struct mount_capture parent;
	struct dentry_capture point;
	const struct capture *id, *device, *root, *system_root;
};

static struct mount *find(const struct mounts *mounts, int32_t id)
{
	return table_find(&mounts->by_id, &id, sizeof(id));
}

/* Takes over the path. */
static void put(struct mounts *mounts, int32_t id, struct mount mount)
{
	struct mount *known = table_insert(&mounts->by_id, &id, sizeof(id), NULL);

	free(known->path);
	*known = mount;
}

static bool append_point(const struct mounts *mounts, const struct mount *mount,
			 struct strbuf *point, int depth)
{
	if (!mount || !mount->path || depth == DEEPEST_MOUNT)
		return false;
	if (!mount->is_absolute &&
	    !append_point(mounts, find(mounts, mount->parent_id), point, depth + 1))
		return false;
	strbuf_puts(point, mount->path);
	return true;
}

/* So that it follows its parent, if that is moved. */
static void make_relative(const struct mounts *mounts, struct mount *mount)
{
	STRBUF(above);

	if (!append_point(mounts, find(mounts, mount->parent_id), &above, 0) ||
	    !text_starts_with(mount->path, strbuf_text(&above)))
		return;
	memmove(mount->path, mount->path + above.length, strlen(mount->path) - above.length + 1);
	mount->is_absolute = false;
}

/* "id parent major:minor root point options... - type source options" */
static void read_line(struct mounts *mounts, char *line, const char *root)
{
	const char *system = strstr(line, " - ");
	int32_t id = strtol(line, &line, 10);
	struct mount mount = { .parent_id = strtol(line, &line, 10), .is_absolute = true };
	const struct mount *known = find(mounts, id);

	if (!system || (known && known->path && known->parent_id == mount.parent_id))
		return;
	system += strlen(" - ");
	snprintf(mount.system, sizeof(mount.system), "%.*s", (int)strcspn(system, " ."), system);
	mount.device = strtoul(line, &line, 10) << MINOR_BITS;
	mount.device |= strtoul(line + 1, &line, 10);
	line++;
	mount.is_whole = !strcmp(strsep(&line, " "), "/");

	char *point = strsep(&line, " ");

	if (!point)
		return;
	mount_path_unescape(point);
	mount.path = xasprintf("%s%s", root, strcmp(point, "/") ? point : "");
	mount.since = live_clock();
	if (mount.parent_id != id)
		make_relative(mounts, &mount);
	put(mounts, id, mount);
}

/* A thread's list is relative to its own root directory. */
static bool read_list(struct mounts *mounts, int32_t tid)
{
	autofree char *list_path = xasprintf("/proc/%d/mountinfo", tid);
	autofree char *root_path = xasprintf("/proc/%d/root", tid);
	char root[PATH_MAX] = "";
	STRBUF(list);

	if (readlink(root_path, root, sizeof(root) - 1) < 0 ||
	    strbuf_read_file(&list, AT_FDCWD, list_path, LARGEST_MOUNT_LIST) < 0)
		return false;
	for (char *rest = list.bytes; rest;)
		read_line(mounts, strsep(&rest, "\n"), strcmp(root, "/") ? root : "");
	return true;
}

struct mount_capture tap_mount(struct tap *tap, struct place mount)
{
	struct place parent = target_at(tap, mount, MEMBER_mount_mnt_parent);

	return (struct mount_capture){
		tap_member_at(tap, mount, MEMBER_mount_mnt_id),
		tap_member_at(tap, parent, MEMBER_mount_mnt_id),
	};
}

/* A parent that differs shows a mount that has been detached, or one that no event announced. */
static const struct mount *find_under(const struct mounts *mounts, int32_t id, int32_t parent_id)
{
	const struct mount *mount = find(mounts, id);

	return mount && !mount->has_gone && mount->parent_id == parent_id ? mount : NULL;
}

bool mounts_find_hit(struct mounts *mounts, const struct hit *hit, struct mount_capture capture,
		     struct strbuf *point)
{
	int32_t id = hit_value(hit, capture.id), parent_id = hit_value(hit, capture.parent_id);

	if (id != parent_id && !find_under(mounts, id, parent_id)) {
		struct mount unknown = { .parent_id = NO_PARENT };

		put(mounts, id, unknown);
		unknown.parent_id = parent_id;
		/* What a living thread's list lacks is not looked for again. */
		if (read_list(mounts, hit->tid) && !find_under(mounts, id, parent_id))
			put(mounts, id, unknown);
	}
	return append_point(mounts, find_under(mounts, id, parent_id), point, 0);
}

/* A file system still does I/O while its last mount is taken down. */
static bool is_better(const struct mount *mount, const struct mount *best)
{
	if (mount->has_gone != best->has_gone)
		return best->has_gone;
	return mount->has_gone ? mount->since > best->since : mount->since < best->since;
}

bool mounts_find_device(struct mounts *mounts, uint32_t device, struct strbuf *point)
{
	const struct mount *mount, *best = NULL;

	table_each(mount, &mounts->by_id)
		if (mount->is_whole && mount->device == device && (!best || is_better(mount, best)))
			best = mount;
	return append_point(mounts, best, point, 0);
}

static bool is_new_view(struct mounts *mounts, int32_t tid)
{
	autofree char *path = xasprintf("/proc/%d/ns/mnt", tid);
	autofree char *root_path = xasprintf("/proc/%d/root", tid);
	STRBUF(view);
	bool is_new;

	for (int i = 0; i < 2; i++) {
		char link[PATH_MAX] = "";

		if (readlink(i ? root_path : path, link, sizeof(link) - 1) < 0)
			return false;
		strbuf_puts(&view, link);
	}
	table_insert(&mounts->views, view.bytes, view.length, &is_new);
	return is_new;
}

static void read_namespace(void *mounts, int32_t tid)
{
	if (is_new_view(mounts, tid))
		read_list(mounts, tid);
}

bool mounts_find_current(struct mounts *mounts, int32_t tid, int32_t id, struct strbuf *point,
			 const char **system)
{
	if (!find(mounts, id))
		read_namespace(mounts, tid);

	const struct mount *mount = find(mounts, id);

	if (!mount || !*mount->system)
		return false;
	*system = mount->system;
	return append_point(mounts, mount, point, 0);
}

/* A mount point that is too deep to fetch is left for /proc to tell. */
static void on_attach(void *context, const struct hit *hit)
{
	const struct attachment *at = context;
	int32_t parent_id = hit_value(hit, at->parent.id);
	STRBUF(path);
	bool has_path = hit_dentry(hit, &at->point, &path);

	if (hit_value(hit, at->parent.parent_id) == parent_id)
		put(at->mounts, parent_id,
		    (struct mount){ parent_id, xstrdup(""), .is_absolute = true });
	put(at->mounts, hit_value(hit, at->id),
	    (struct mount){
		    .parent_id = has_path ? parent_id : NO_PARENT,
		    .path = has_path ? strbuf_take(&path) : NULL,
		    .is_whole = hit_value(hit, at->root) == hit_value(hit, at->system_root),
		    .device = hit_value(hit, at->device),
		    .since = hit->timestamp,
	    });
}

static void on_cleanup(void *context, const struct hit *hit)
{
	struct mounts *mounts = context;
	struct mount *mount = find(mounts, hit_value(hit, mounts->gone_id));

	if (mount && mount->since < hit->timestamp) {
		mount->has_gone = true;
		mount->since = hit->timestamp;
	}
}

/* The mount is the function's first argument. */
static void follow_attachments(struct mounts *mounts, struct tap *tap, struct place parent,
			       struct place point)
{
	struct attachment *at = arena_new(&tap->plan->arena, struct attachment);

	at->mounts = mounts;
	at->parent = tap_mount(tap, parent);
	tap_dentry(tap, point, target_at(tap, parent, MEMBER_mount_mnt_root), &at->point);
	at->id = tap_fetch(tap, MEMBER(ARG(1), mount, mnt_id));
	at->root = tap_fetch(tap, MEMBER(ARG(1), mount, mnt_root));
	at->device = tap_fetch(tap, MEMBER(MEMBER(ARG(1), mount, mnt_sb), super_block, s_dev));
	at->system_root =
		tap_fetch(tap, MEMBER(MEMBER(ARG(1), mount, mnt_sb), super_block, s_root));
	tap_listen(tap, (struct listener){ on_attach, at, .keeps_table = true });
}

static int follow_attacher(struct mounts *mounts, struct plan *plan, enum kernel_function function,
			   struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, ENTRY_OF(function), diag);
	struct place first = { .base = ARG(1) }, second = { .base = ARG(2) };
	struct place third = { .base = ARG(3) };

	if (!tap)
		return -1;
	/* Only attach_mnt(mount, parent, point) has yet to fill in the mount. */
	if (function == FN_attach_mnt)
		follow_attachments(mounts, tap, second,
				   target_at(tap, third, MEMBER_mountpoint_m_dentry));
	else
		follow_attachments(mounts, tap, target_at(tap, first, MEMBER_mount_mnt_parent),
				   target_at(tap, first, MEMBER_mount_mnt_mountpoint));
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

/*
 * Every attachment ends in make_visible(), but the compiler may have inlined that into the other
 * two, or those into their callers. So each that is left is probed.
 */
static int follow_attachers(struct mounts *mounts, struct plan *plan, struct diag *diag)
{
	static const enum kernel_function functions[] = { FN_commit_tree, FN_make_visible,
							  FN_attach_mnt };
	enum kernel_function required = site_obstacle(plan->system, FUNCTION(commit_tree), true)
						? FN_make_visible
						: FN_commit_tree;

	for (size_t i = 0; i < COUNT_OF(functions); i++)
		if ((functions[i] == required ||
		     !site_obstacle(plan->system, ENTRY_OF(functions[i]), true)) &&
		    follow_attacher(mounts, plan, functions[i], diag) < 0)
			return -1;
	return 0;
}

int mounts_follow(struct mounts *mounts, struct plan *plan, struct diag *diag)
{
	if (mounts->is_followed)
		return 0;
	mounts->is_followed = true;

	struct tap *cleanup = plan_named_tap(plan, FUNCTION(cleanup_mnt), diag);

	if (!cleanup)
		return -1;
	mounts->gone_id = tap_fetch(cleanup, MEMBER(ARG(1), mount, mnt_id));
	tap_listen(cleanup, (struct listener){ on_cleanup, mounts, .keeps_table = true });
	return follow_attachers(mounts, plan, diag);
}

void mounts_forget(struct mounts *mounts)
{
	struct mount *mount;

	table_each(mount, &mounts->by_id)
		free(mount->path);
	table_free(&mounts->by_id);
	table_free(&mounts->views);
}

static void seed(struct model *model)
{
	struct mounts *mounts = CONTAINER_OF(model, struct mounts, model);

	mounts_forget(mounts);
	if (!mounts->is_followed)
		return;
	read_namespace(mounts, getpid());
	procfs_each_number("/proc", read_namespace, mounts);
}

static void free_mounts(struct model *model)
{
	struct mounts *mounts = CONTAINER_OF(model, struct mounts, model);

	mounts_forget(mounts);
	free(mounts);
}

struct mounts *mounts_create(void)
{
	static const enum fact none[] = { FACT_COUNT };
	struct mounts *mounts = xcalloc(1, sizeof(*mounts));

	mounts->model = (struct model){ none, .seed = seed, .free = free_mounts };
	mounts->by_id = TABLE_OF(struct mount);
	return mounts;
}

struct model *mounts_model(struct mounts *mounts)
{
	return &mounts->model;
}
