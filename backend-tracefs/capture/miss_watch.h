/*
 * miss_watch.h - tells a run of the hits that its kprobes miss, before the records around them run.
 *
 * The kernel only counts them (see misses.h). So the counts are read in each round, and a probe
 * whose count has grown is taken to be missing for as long as the miss could have happened.
 */
#pragma once

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/tracefs/files.h"

struct miss_watch;

/* `tracefs` may be NULL if the plan has no kprobes. */
struct miss_watch *miss_watch_create(struct run *run, struct tracefs_instance *tracefs);
/* Takes NULL. */
void miss_watch_free(struct miss_watch *watch);
/* Once in a round: after its time limit has been chosen, and before its records are run. */
void miss_watch_check(struct miss_watch *watch);
/* Prints how many there have been since the last report. */
void miss_watch_report(struct miss_watch *watch);
