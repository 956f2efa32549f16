/* command.h - `dtracefs TOOL ...` and `dtracefs tools`, as a plain command line. */
#pragma once

#include "cli/input/arguments.h"

/* Whether the command line starts with a tool's name or file, and not with a script's argument. */
bool is_tool_command(int argc, char **argv);
/* As arguments_parse(). */
int tool_command_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag);
/* The same for `dtracefs NAME --replay PATH`, with operands that match everything. */
int tool_command_sample(struct arguments *arguments, const char *name, const char *path,
			struct diag *diag);
