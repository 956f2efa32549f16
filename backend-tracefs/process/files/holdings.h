/*
 * holdings.h - what a thread holds: a table of descriptors, and its directories.
 *
 * Threads share each of the two, or not, just as they do in the kernel.
 */
#pragma once

#include "backend-tracefs/process/files/file.h"
#include "dcore/base/vec.h"

struct descriptor {
	struct file *file; /* NULL if it is not open */
	bool is_known;
};

/* The directories are such a table too, with these two entries. */
enum directory {
	WORKING_DIRECTORY,
	ROOT_DIRECTORY
};

struct descriptors {
	unsigned references;
	VEC(struct descriptor) entries;
	bool knows_rest; /* that those past the entries are not open */
};

enum holding {
	OPEN_FILES,
	DIRECTORIES,
	HOLDING_COUNT
};

struct holdings {
	struct descriptors *tables[HOLDING_COUNT];
	struct descriptors *for_child; /* copied by a fork that is under way, or NULL */
	uint64_t seeded_at;	       /* when /proc showed them; 0 if an event did */
	/* The arguments of a call that is applied if it succeeds. */
	int64_t call[2];
	bool is_in_call;
};

struct descriptors *descriptors_create(bool knows_rest);
struct descriptors *descriptors_share(struct descriptors *table);
struct descriptors *descriptors_copy(const struct descriptors *table);
/* Takes NULL. */
void descriptors_release(struct descriptors *table);
/* Gives the caller a table that no one else holds. */
void descriptors_unshare(struct descriptors **table);

struct descriptor descriptors_get(const struct descriptors *table, uint64_t fd);
/* Takes over the reference to the file. */
void descriptors_set(struct descriptors *table, uint32_t fd, struct descriptor descriptor);
void descriptors_close(struct descriptors *table, uint32_t first, uint32_t last);

/* `threads` is a table of holdings. Those of a new thread are unknown. */
struct holdings *holdings_of(struct table *threads, int32_t tid);
struct holdings *holdings_find(const struct table *threads, int32_t tid);
/* Takes over the reference to the table. */
void holdings_set(struct holdings *holdings, enum holding which, struct descriptors *table);
void holdings_remove(struct table *threads, int32_t tid);
void holdings_clear(struct table *threads);
