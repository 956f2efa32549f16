/*
 * awaited.h - under -Z, probes in files that are mapped after the run has begun.
 *
 * Follows what the processes load, stopping a command of -c where it can, so that the stand-ins
 * (stand_ins.h) are in time. Says so where they may not have been.
 */
#pragma once

#include "backend-tracefs/kernel/journal.h"
#include "backend-tracefs/providers/program/programs.h"

/*
 * Under -Z, adds a stand-in to the matches if the kernel has uprobes. `pid` has been through
 * modules_of(). The description is the one that the provider's `match_module` will get.
 */
void await_description(struct program_provider *provider,
		       const struct probe_description *description, int32_t pid,
		       probe_list *matches);
/* Whether the plan has a stand-in, so that its run needs a journal. */
bool awaited_is_any(const struct awaited *awaited);
/* Before the commands of -c are let go. */
void awaited_start(struct awaited *awaited, struct journal *journal);
/* Between the rounds of a live run: turns on the probes of the files that have come. */
void awaited_attend(struct awaited *awaited);
/* Lets the commands run freely again, and tells of files that could not be searched. */
void awaited_stop(struct awaited *awaited);
