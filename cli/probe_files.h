/* probe_files.h - -h and -G: the files that build static probes into a program. */
#pragma once

#include "cli/arguments.h"

/* The header is all that a program needs. The object is for build recipes that expect one. */
int write_probe_file(struct arguments *arguments, struct diag *diag);
