/* probe_files.h - -h and -G: the files that build static probes into a program. */
#pragma once

#include "cli/input/arguments.h"

/* Writes the header or the object. The header is all that a program needs. */
int write_probe_file(struct arguments *arguments, struct diag *diag);
