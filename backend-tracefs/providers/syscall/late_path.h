/*
 * late_path.h - a path that a probe could not read, because its page had not been touched yet.
 *
 * The kernel itself copies the path a moment later. So such a firing waits for that copy, and
 * then runs with its own time and values.
 */
#pragma once

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/syscall/syscall.h"

struct late_paths;

struct late_paths *late_paths_create(struct plan *plan);
/* The slots of an entry probe that are paths and that its clauses read. Starts to watch for them.
 */
uint64_t late_paths_watch(struct late_paths *paths, const struct enabled_probe *probe,
			  const struct call *call);
/* Fires now, or keeps a copy of the firing if a path in one of the slots is missing. */
void late_paths_fire(struct late_paths *paths, struct run *run, const struct firing *firing,
		     uint64_t path_slots);
