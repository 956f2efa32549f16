/* stability.h - -v without -l: how far a program can be expected to work on other kernels. */
#pragma once

#include <stdio.h>

#include "dcore/analysis/needs.h"
#include "dcore/compile.h"

void report_stability(const struct program *program, const struct needs *needs,
		      const struct source *source, FILE *out);
