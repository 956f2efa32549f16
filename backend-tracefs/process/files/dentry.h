/*
 * dentry.h - copies a path out of the kernel, one name for each step up the directory tree.
 *
 * A fetch cannot loop and has a longest spelling, so only the last few names are had.
 * Nothing here is checked for faults: a request that cannot be met sets the tap's refusal.
 */
#pragma once

#include "backend-tracefs/capture/place.h"

enum {
	MOST_NAMES = 10
};

struct dentry_capture {
	size_t depth;
	const struct capture *names[MOST_NAMES];
	const struct capture *addresses[MOST_NAMES + 1]; /* the dentry's, its parent's and so on */
	int64_t first_offset;				 /* to add to the first address */
	const struct capture *root;
};

/* `root` is the dentry at which the path begins. */
void tap_dentry(struct tap *tap, struct place dentry, struct place root,
		struct dentry_capture *capture);
/* Appends "/a/b", or nothing for the root. Returns false if names before those are missing. */
bool hit_dentry(const struct hit *hit, const struct dentry_capture *capture, struct strbuf *path);
/* Whether it is in no tree, as a pipe's or a socket's is. */
bool hit_dentry_is_loose(const struct hit *hit, const struct dentry_capture *capture);
