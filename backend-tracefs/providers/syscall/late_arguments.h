/*
 * late_arguments.h - an exec's arguments and environment, read again once the kernel has.
 *
 * A probe cannot bring a page in, and a child that has just been forked has none of its program's
 * constants yet. The kernel brings them in as it copies them, and keeps the old memory for a while
 * longer. A carry takes the array's address to that point.
 */
#pragma once

#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/providers/syscall/syscall.h"

struct late_read {
	const struct enabled_probe *probe;
	const struct memory_read *read;
	const struct memory_capture *memory;
	struct late_read *next;
};

/* A zeroed one is ready to be planned. */
struct late_arguments {
	struct tap *tap; /* once there are reads; the caller listens to it */
	struct late_read *reads;
	size_t read_count;
};

/* For a call's entry probe. Returns whether it has any such reads, and they can be made again. */
bool late_arguments_plan(struct late_arguments *late, struct plan *plan,
			 const struct enabled_probe *probe, const struct call *call);
/* Whether the firing lacks memory that a second reading may find. */
bool late_arguments_are_missing(const struct late_arguments *late, const struct firing *firing);
/* Writes what the firing lacks and the tap's hit has, at most `read_count`. Returns how many. */
size_t late_arguments_take(const struct late_arguments *late, const struct hit *hit,
			   const struct firing *firing, struct snapshot *snapshots);
