/*
 * snapshots.h - when a copy of the recording is saved, under what name, and what the user is told.
 *
 * A signal always gets one. Calls of snapshot() get one a second at most, which serves all that
 * have come since the last, and only so many in a run.
 */
#pragma once

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/engine/run_listener.h"
#include "backend-tracefs/record/dat_writer.h"

#define NO_SNAPSHOTS "only a recording in a file has snapshots"

/* Starts zeroed. The first three are the caller's to set. */
struct snapshots {
	const char *original; /* its path; NULL if it cannot be copied */
	struct run *run;
	struct printer *printer; /* not the recorder's: a replay saves nothing */

	uint64_t number;	 /* in the last name that was tried */
	char *path;		 /* of the one that is being saved */
	int64_t granted;	 /* to snapshot() */
	uint64_t calls, refused; /* of snapshot(): those that wait, and those over the limit */
	uint64_t next_time;
};

/* For snapshot(). It sets the run's `pause_due`. */
void snapshots_ask(struct snapshots *snapshots);
/* Gives a copy of the file for the caller to finish; or says why not, and gives NULL. */
struct dat_writer *snapshots_begin(struct snapshots *snapshots, const struct dat_writer *file,
				   const struct run_news *pause);
/* Frees the copy, which ends at that time. One that could not be written is removed. */
void snapshots_end(struct snapshots *snapshots, struct dat_writer *copy, uint64_t time);
/* At the end of the run. */
void snapshots_report(const struct snapshots *snapshots);
