/* file_capture.h - describes the file that a kernel function was called for. */
#pragma once

#include "backend-tracefs/process/files/file.h"
#include "backend-tracefs/process/files/mounts.h"

/* How a function's arguments name a file. */
struct file_source {
	const struct fetch *file; /* a struct file *, */
	const struct fetch *path; /* or a struct path *, */
	const struct fetch
		*dentry; /* or a struct dentry *, which takes the place of the path's own */
};

struct file_capture {
	struct mounts *mounts;
	struct dentry_capture dentry;
	struct mount_capture mount; /* or else, where the function has no mount, */
	const struct capture *device;
	const struct capture *system;
	const struct capture *inode_number, *flags; /* or NULL */
};

/* The mounts must be followed. A request that cannot be met sets the tap's refusal. */
const struct file_capture *tap_file(struct tap *tap, struct mounts *mounts,
				    struct file_source source);
/* For the struct path at a place. */
const struct file_capture *tap_path(struct tap *tap, struct mounts *mounts, struct place path);
/* For the first name of an inode. */
const struct file_capture *tap_inode(struct tap *tap, struct mounts *mounts, struct place inode);
/* The caller releases it. */
struct file *hit_file(const struct hit *hit, const struct file_capture *capture);
