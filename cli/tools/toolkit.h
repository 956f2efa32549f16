/* toolkit.h - the tools of toolkit/, which are built into the program. */
#pragma once

#include "cli/tools/tool.h"

/* The text of a tool. With NULL, the diag has the nearest name. */
const char *toolkit_find(const char *name, struct diag *diag);
/* A line for each tool, or NULL. */
const char *toolkit_index(struct arena *arena, struct diag *diag);
