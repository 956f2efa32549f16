/* sources.h - reads the D text that the command line names. */
#pragma once

#include "cli/input/arguments.h"

typedef VEC(struct source) source_list;

/* The files of -L come first, and then one source for each program argument. */
int sources_load(struct arguments *arguments, source_list *sources, struct diag *diag);
/* Appends a file of D, or standard input for "-". */
int read_script(const char *path, struct strbuf *text, struct diag *diag);
