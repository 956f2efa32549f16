/* distinct_files.h - keeps one output of a run from overwriting another, or what the run reads. */
#pragma once

#include "cli/input/arguments.h"

/* Changes nothing. Devices and pipes may be shared. */
int check_distinct_files(const struct arguments *arguments, struct diag *diag);
