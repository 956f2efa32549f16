/* subcommand.h - `dtracefs doctor`, `info` and their like, which take no program. */
#pragma once

#include "dcore/base/diag.h"

bool is_subcommand(int argc, char **argv);
/* Returns the exit status. */
int subcommand_run(int argc, char **argv, struct diag *diag);
