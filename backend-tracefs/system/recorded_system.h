/* recorded_system.h - the kernel that a capture was made on, as far as the file shows it. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/offline/input/recording.h"

/* Takes over the recording. `machine` is the user's word for its processor, or NULL. */
struct system *recorded_system_create(const struct options *options, struct recording *recording,
				      const char *machine);
/* For a system that that has made. */
struct recording *recorded_system_recording(struct system *system);
