/*
 * pid_entries.h - fires an entry probe once in each call.
 *
 * A function with no prologue can begin with a loop, whose every round passes the first
 * instruction again. Probes on the jumps back tell those rounds from calls.
 */
#pragma once

#include "backend-tracefs/providers/program/pid_sites.h"

/* Adds the listeners, given the extractor at the probe's own instruction. */
void pid_entry_listen(struct plan *plan, const struct enabled_probe *probe,
		      struct extractor *extractor, struct diag *diag);
