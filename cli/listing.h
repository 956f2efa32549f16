/* listing.h - -l: prints probes, and with -v their arguments. */
#pragma once

#include <stdio.h>

#include "dcore/probe/provider.h"

int list_probes(const probe_list *probes, bool with_arguments, FILE *out, struct diag *diag);
