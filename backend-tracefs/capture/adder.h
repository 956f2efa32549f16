/* adder.h - defines the probes and hist triggers that make a carry's sum: a fetch cannot add. */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* `filter` is that of the tap's own events, or NULL. */
void define_adders(struct tap *tap, const struct instance *instance, const struct carry *carry,
		   const char *filter);
