/*
 * deferred.h - under -Z, probes in files that are mapped after the run has begun.
 *
 * Follows what the processes load, stopping a command of -c where it can, so that the placeholders
 * (placeholders.h) are in time. Says so where they may not have been.
 */
#pragma once

#include "backend-tracefs/providers/program/programs.h"
#include "backend-tracefs/tracefs/journal.h"

/*
 * Under -Z, adds a placeholder to the matches if the kernel has uprobes. `pid` has been through
 * modules_of(). The description is the one that the provider's `match_module` will get.
 */
void defer_description(struct program_provider *provider,
		       const struct probe_description *description, int32_t pid,
		       probe_list *matches);
/* Whether the plan has a placeholder, so that its run needs a journal. */
bool deferred_is_any(const struct deferred *deferred);
/* Before the commands of -c are let go. */
void deferred_start(struct deferred *deferred, struct run *run, struct journal *journal,
		    struct watches *watches);
/* Between the rounds of a live run: turns on the probes of the files that have come. */
void deferred_attend(struct deferred *deferred);
/* Lets the commands run freely again, and tells of files that could not be searched. */
void deferred_stop(struct deferred *deferred);
