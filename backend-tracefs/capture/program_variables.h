/* program_variables.h - how a plan finds the variables of programs that a script has named. */
#pragma once

#include "backend-tracefs/capture/tap.h"

struct program_variables {
	/*
	 * By an index of FACT_PROGRAM_VARIABLE. `site` is NULL for a probe in the kernel. Returns
	 * why no fetch can reach it from there, or NULL.
	 */
	const char *(*locate)(struct program_variables *variables, uint64_t index,
			      const struct program_site *site, struct place *place);
};
