/*
 * mounts.h - where each mount is, as of the event.
 *
 * A mount's id is unique among all namespaces, but is used again once it has gone. A mount point
 * is a path from the root of the mount's own namespace.
 */
#pragma once

#include "backend-tracefs/process/files/dentry.h"
#include "backend-tracefs/process/model.h"

struct mounts;

struct mount_capture {
	const struct capture *id, *parent_id;
};

/* Its model answers no facts, but must be seeded before those that use it. */
struct mounts *mounts_create(void);
struct model *mounts_model(struct mounts *mounts);
/* Keeps the table up to date from the run's start. */
int mounts_follow(struct mounts *mounts, struct plan *plan, struct diag *diag);

/* `mount` is a struct mount. */
struct mount_capture tap_mount(struct tap *tap, struct place mount);
/* These three append the mount point, which is empty for the root, or return false. */
bool mounts_find_hit(struct mounts *mounts, const struct hit *hit, struct mount_capture capture,
		     struct strbuf *point);
/* Of the oldest mount of the whole file system on a device. */
bool mounts_find_device(struct mounts *mounts, uint32_t device, struct strbuf *point);
/* Of a mount that /proc shows a thread to be using now. Also gives its file system's type. */
bool mounts_find_current(struct mounts *mounts, int32_t tid, int32_t id, struct strbuf *point,
			 const char **system);
/* For a table that no events keep: it is read again when it is next asked. */
void mounts_forget(struct mounts *mounts);
