/* library.h - the D files of this folder, which are built into the program. */
#pragma once

#include <stdbool.h>

#include "dcore/syntax/source.h"

/* Gives each file in turn. `*cursor` starts as NULL. */
bool library_next(const char **cursor, struct source *source);
/* A file of processor/, which library_next() leaves out. */
bool library_find_for_processor(const char *name, struct source *source);
