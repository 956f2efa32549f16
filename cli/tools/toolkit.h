/* toolkit.h - the tools of toolkit/, which are built into the program. */
#pragma once

#include "cli/tools/tool.h"

/* The text of a tool. With NULL, the diag has the nearest name. */
const char *toolkit_find(const char *name, struct diag *diag);
/* Until a NULL. */
const char *const *toolkit_names(struct arena *arena);
/* A line for each tool, or NULL. */
const char *toolkit_index(struct arena *arena, struct diag *diag);
