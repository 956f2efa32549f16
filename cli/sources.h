/* sources.h - reads the D text that the command line names. */
#pragma once

#include "cli/arguments.h"

typedef VEC(struct source) source_list;

/* The files of -L come first, and then one source for each program argument. */
int sources_load(struct arguments *arguments, source_list *sources, struct diag *diag);
