/* cgroup_mounts.h - where cgroup file systems are mounted, from /proc/self/mountinfo. */
#pragma once

#include <stdbool.h>

#include "dcore/base/arena.h"
#include "dcore/base/vec.h"

enum {
	UNIFIED_HIERARCHY = 0 /* that of cgroup2 */
};

struct cgroup_mount {
	int hierarchy;		 /* as /proc/PID/cgroup numbers it */
	const char *controllers; /* with commas between; none in the unified hierarchy */
	const char *top;	 /* the cgroup that is mounted */
	const char *place;
	const char *own; /* the cgroup that this process is in */
};

typedef VEC(struct cgroup_mount) cgroup_mount_list;

/* `root` is "" but in tests. The caller frees the list. */
cgroup_mount_list cgroup_mounts_read(const char *root, struct arena *arena);
bool is_listed(const char *list, const char *word);
/* In place. /proc writes a space, a tab, a newline and a backslash in a mount's path as \ooo. */
char *mount_path_unescape(char *text);
