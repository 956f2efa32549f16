/* command.h - `dtracefs TOOL ...` and `dtracefs tools`, as a plain command line. */
#pragma once

#include "cli/input/arguments.h"
#include "cli/tools/tool.h"

/* Whether the command line starts with a tool's name or file, and not with a script's argument. */
bool is_tool_command(int argc, char **argv);
/* As arguments_parse(). */
int tool_command_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag);
/* The same for `dtracefs NAME --replay PATH`, with operands that match everything. */
int tool_command_sample(struct arguments *arguments, const char *name, const char *path,
			struct diag *diag);
/* The same for a bare `dtracefs NAME`, with variables for the flags that have these letters. */
int tool_command_leave_open(struct arguments *arguments, const struct tool *tool,
			    const char *letters, struct diag *diag);
/* The source of a built-in tool, or of a file whose name ends in .d. */
const char *tool_command_text(const char *name, struct arena *arena, struct diag *diag);
/* Adds the clause that ends a run after so many seconds. `name` is the flag's, for an error. */
int tool_add_duration(struct strbuf *program, const char *name, const char *seconds,
		      struct diag *diag);
