/* replay.h - the driver of a capture in a file. */
#pragma once

#include "backend-tracefs/engine/driver.h"
#include "backend-tracefs/offline/input/recording.h"

/* Takes over the recording. `machine` is the user's word for its processor, or NULL. */
struct driver *replay_driver_create(const struct options *options, struct recording *recording,
				    const char *machine);

/* Firings that were saved whole, to be run among the kernel's records. */
struct saved_firings {
	struct record_source *source;
	/* Gives the time of BEGIN. */
	uint64_t (*start)(struct saved_firings *saved, struct diag *diag);
	/* Runs what came between exit() and END. Gives the time of END, if it has come that far. */
	void (*stop)(struct saved_firings *saved, uint64_t *time, struct diag *diag);
};

/* As that driver's `run`. */
int replay_with(struct driver *driver, struct saved_firings *saved, struct run *run,
		const struct run_request *request, struct diag *diag);
