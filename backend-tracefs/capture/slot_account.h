/* slot_account.h - which of a probe's arguments a recording has, for scripts other than its own. */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"
#include "backend-tracefs/capture/tap.h"

/* Whether a clause reads one of some slots. If not, the provider may leave them empty. */
bool probe_takes_slots(struct plan *plan, const struct enabled_probe *probe, uint64_t slots);
/* The slots to fill though no clause reads them: in a recording, all that need no further probe. */
uint64_t spare_slots(const struct tap *tap, const struct enabled_probe *probe,
		     const struct binding *binding);
