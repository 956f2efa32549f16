/* cgroup_tree.h - what /proc and the cgroup file systems say now. */
#pragma once

#include <stdint.h>

#include "backend-tracefs/tracefs/cgroup_mounts.h"
#include "dcore/base/diag.h"

struct cgroup_name {
	int hierarchy;
	char *path; /* as /proc/PID/cgroup has it; the caller frees it */
};

/* Takes a folder of a cgroup file system, or a path within the unified hierarchy. */
int cgroup_find(const char *text, struct cgroup_name *name, struct diag *diag);
/* NULL if the thread has gone. The caller frees it. */
char *cgroup_of_thread(int32_t tid, int hierarchy);
/* Whether `path` is `top` or lies below it. */
bool cgroup_is_within(const char *path, const char *top);
/* Every cgroup of the unified hierarchy that is mounted, with the low half of its id. */
void cgroup_each(void (*visit)(void *context, uint32_t id, const char *path), void *context);
/* Whether clone3(2) can start a child in another cgroup than its parent's. */
bool clone_takes_cgroup(void);
/* In a cgroup namespace, /proc's paths are not the kernel's. */
int check_kernel_cgroup_paths(struct diag *diag);
