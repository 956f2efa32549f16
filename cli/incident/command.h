/* command.h - `dtracefs incident ...`, as a plain command line. */
#pragma once

#include "cli/input/arguments.h"

bool is_incident_command(int argc, char **argv);
/* As arguments_parse(). */
int incident_command_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag);
