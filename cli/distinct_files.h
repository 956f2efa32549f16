/* distinct_files.h - keeps one output of a run from overwriting another, or what the run reads. */
#pragma once

#include "cli/input/arguments.h"

/* Whether they are one regular file, or would be once it is made. */
bool is_same_file(const char *a, const char *b);
/* Changes nothing. Devices and pipes may be shared. */
int check_distinct_files(const struct arguments *arguments, struct diag *diag);
