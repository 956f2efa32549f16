/* file.h - what is known about one file: the parts of a fileinfo_t. */
#pragma once

#include <stdint.h>

#include "dcore/base/table.h"

/* DTrace's words for a value that does not exist, and for one that was not found. */
#define NO_FILE "<none>"
#define UNKNOWN_FILE "<unknown>"
/* Stands for the start of a path that could not be followed to the root. */
#define CUT_PATH "..."

struct file {
	const char *path, *folder, *name;
	const char *system;
	const char *mount; /* NULL if unknown */
	int flags;
	unsigned references;
	/* The index that finds it by its kernel address, and its entry there; or NULL. */
	struct table *index;
	struct file **entry;
	char text[];
};

/* A path with no slash is that of a pipe, a socket or the like, which is in no folder. */
struct file *file_create(const char *path, const char *system, const char *mount);
/* Both take NULL. */
struct file *file_share(struct file *file);
void file_release(struct file *file);
/*
 * Takes a new description of the open file at a kernel address. Returns the one that other
 * descriptors already hold, if there is one, so that they all see a change of flags.
 */
struct file *file_intern(struct table *index, uint64_t address, struct file *file);
