#include "backend-tracefs/task/cgroup_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend-tracefs/task/procfs.h"

/* The kernel gives the first cgroup namespace this inode number. */
#define FIRST_CGROUP_NAMESPACE 0xeffffffbU

/* The folder's path in the hierarchy, or NULL if it is not under the mount. */
static char *path_under(const struct cgroup_mount *mount, const char *folder)
{
	if (!cgroup_is_within(folder, mount->place))
		return NULL;

	const char *rest = folder + strlen(mount->place);

	return xasprintf("%s%s", *rest && !strcmp(mount->top, "/") ? "" : mount->top, rest);
}

static bool find_folder(const cgroup_mount_list *mounts, const char *text, struct cgroup_name *name)
{
	autofree char *as_folder = xasprintf("%s/", text);
	autofree char *folder = realpath(as_folder, NULL);

	vec_each(mount, mounts) {
		char *path = folder ? path_under(mount, folder) : NULL;

		if (path) {
			*name = (struct cgroup_name){ mount->hierarchy, path };
			return true;
		}
	}
	return false;
}

static bool find_path(const cgroup_mount_list *mounts, const char *text, struct cgroup_name *name)
{
	vec_each(mount, mounts) {
		autofree char *folder = xasprintf("%s/%s", mount->place, text);

		if (mount->hierarchy == UNIFIED_HIERARCHY && !strcmp(mount->top, "/") &&
		    find_folder(mounts, folder, name))
			return true;
	}
	return false;
}

int cgroup_find(const char *text, struct cgroup_name *name, struct diag *diag)
{
	if (access("/proc/self/cgroup", F_OK) < 0)
		return diag_fail(diag, "--cgroup: the kernel has no cgroups (CONFIG_CGROUPS)");

	struct arena arena = { 0 };
	cgroup_mount_list mounts = cgroup_mounts_read("", &arena);

	if (!mounts.count)
		diag_fail(diag, "--cgroup: no cgroup file system is mounted");
	else if (!*text || !(find_folder(&mounts, text, name) || find_path(&mounts, text, name)))
		diag_fail(diag,
			  "there is no cgroup '%s': give its folder, or its path as the line 0:: "
			  "of /proc/PID/cgroup has it",
			  text);
	vec_free(&mounts);
	arena_free(&arena);
	return diag_failed(diag) ? -1 : 0;
}

/* A line is "HIERARCHY:CONTROLLERS:PATH". There is none for a hierarchy that was never mounted. */
char *cgroup_of_thread(int32_t tid, int hierarchy)
{
	enum {
		LONGEST_LIST = 1 << 17
	};
	autofree char *file = xasprintf("/proc/%d/cgroup", tid);
	STRBUF(text);

	if (strbuf_read_file(&text, AT_FDCWD, file, LONGEST_LIST) < 0)
		return NULL;
	for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *path = strchr(line, '/');

		if (path && strtol(line, NULL, 10) == hierarchy)
			return xstrndup(path, procfs_path_length(path));
	}
	return xstrdup("/");
}

bool cgroup_is_within(const char *path, const char *top)
{
	size_t length = strcmp(top, "/") ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}

static void walk(const struct cgroup_mount *mount, const char *folder,
		 void (*visit)(void *context, uint32_t id, const char *path), void *context)
{
	DIR *entries = opendir(folder);

	if (!entries)
		return;
	for (struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".."))
			continue;

		bool is_own = !strcmp(entry->d_name, ".");
		autofree char *path = is_own ? path_under(mount, folder)
					     : xasprintf("%s/%s", folder, entry->d_name);

		if (is_own)
			visit(context, entry->d_ino, path);
		else
			walk(mount, path, visit, context);
	}
	closedir(entries);
}

void cgroup_each(void (*visit)(void *context, uint32_t id, const char *path), void *context)
{
	struct arena arena = { 0 };
	cgroup_mount_list mounts = cgroup_mounts_read("", &arena);

	vec_each(mount, &mounts)
		if (mount->hierarchy == UNIFIED_HIERARCHY)
			walk(mount, mount->place, visit, context);
	vec_free(&mounts);
	arena_free(&arena);
}

/* No descriptor has that number. An older kernel finds fault with the request before that. */
bool clone_takes_cgroup(void)
{
	struct clone_args request = { .flags = CLONE_INTO_CGROUP, .cgroup = INT32_MAX };

	return syscall(SYS_clone3, &request, sizeof(request)) < 0 && errno != ENOSYS &&
	       errno != E2BIG && errno != EINVAL;
}

int check_kernel_cgroup_paths(struct diag *diag)
{
	struct stat namespace;

	if (stat("/proc/self/ns/cgroup", &namespace) < 0 ||
	    namespace.st_ino == FIRST_CGROUP_NAMESPACE)
		return 0;
	return diag_fail(diag, "the kernel's paths of cgroups are not those of this cgroup "
			       "namespace: run on the host, or in a container with the host's");
}
