/* shell.h - system(). */
#pragma once

#include "dcore/format/render.h"

/*
 * Runs the formatted command with /bin/sh, and waits for it. The shell never parses traced text:
 * that goes in the environment, and the command gets a quoted reference to it.
 */
int shell_run(struct host *host, const struct options *options, const struct format *format,
	      const struct datum *values, struct diag *diag);
