/* doctor_config.h - the fewest CONFIG options that would give a kernel what it was built without.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"

/* For the running kernel, whose tracefs is open. Prints nothing if it lacks none. */
void print_missing_options(struct system *system);
