/*
 * filter.h - keeps the kernel from recording hits at which the VM would do nothing.
 *
 * A filter is only a necessary condition, since the VM still tests each predicate. A test of a
 * self-> variable implies what the clauses that set it require of the thread.
 */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

/* A plan's `find_prefilter`. */
struct prefilter filter_for_vm(struct plan *plan, const struct enabled_probe *probe,
			       const struct binding *binding);
