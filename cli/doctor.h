/* doctor.h - `dtracefs doctor`: what this kernel can do, and what it would need for the rest. */
#pragma once

#include "dcore/options/options.h"

/* Leaves nothing. Fails, once the list is printed, if there can be no tracing at all. */
int doctor(const struct options *options, struct diag *diag);
