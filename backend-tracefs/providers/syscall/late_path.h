/*
 * late_path.h - what a call's entry probe could not read, and the kernel shows a moment later.
 *
 * That is a path, an exec's arguments or openat2's struct open_how, in a page that has not been
 * touched yet; or clone3's flags, at an event that can copy no memory. Such a firing waits for the
 * kernel's own copy, and then runs with its own time and values.
 */
#pragma once

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/syscall/syscall.h"

/* What a firing can wait for. The bits below these are the slots of paths. */
enum {
	LATE_HOW = 1 << SYSCALL_ARGUMENTS, /* for slots 1 and 2 */
	/* The firing runs only if its SLOT_CLONE_KIND is right. A call that makes nothing is no
	 * fork. */
	LATE_CLONE_KIND = LATE_HOW << 1,
	LATE_ARGUMENTS = LATE_HOW << 2
};

struct late_paths;

struct late_paths *late_paths_create(struct plan *plan);
/*
 * The slots of an entry probe that are paths and that its clauses read, and perhaps LATE_ARGUMENTS.
 * Starts to watch for them.
 */
uint64_t late_paths_watch(struct late_paths *paths, const struct enabled_probe *probe,
			  const struct call *call);
/* Starts to watch for LATE_HOW or LATE_CLONE_KIND. Returns false if the system does not show it. */
bool late_paths_watch_for(struct late_paths *paths, uint64_t late);
/* Fires now; or keeps a copy of the firing if `wanted` has one of those, or a missing path's slot.
 */
void late_paths_fire(struct late_paths *paths, struct run *run, const struct firing *firing,
		     uint64_t wanted);
