/* types.h - dtracefs types: makes a small file of a kernel's types, for -x types=FILE. */
#pragma once

#include "dcore/base/diag.h"

extern const char types_help[];

/* `words` follow the subcommand's name. Returns the exit status. */
int types_run(char **words, struct diag *diag);
