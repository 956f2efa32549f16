/* session.h - does what a parsed command line asks: compile, and then list, explain or run. */
#pragma once

#include <signal.h>

#include "cli/input/sources.h"

/* Returns the exit status. */
int session_run(struct arguments *arguments, source_list *sources,
		const volatile sig_atomic_t *interrupted, struct diag *diag);
