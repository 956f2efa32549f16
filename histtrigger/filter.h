/*
 * filter.h - keeps the kernel from recording hits at which the VM would do nothing.
 *
 * A filter may let too much through, since the VM still tests each predicate: for
 * `/arg0 == 7 && arg0 % 3/` it tests only the first half. A test of a self-> variable inherits the
 * tests of the clauses that set it. If only `/execname == "sh"/` sets self->x, then `/self->x/`
 * gets the filter COMM=="sh".
 */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

/* A plan's `find_prefilter`. */
struct prefilter filter_for_vm(struct plan *plan, const struct enabled_probe *probe,
			       const struct binding *binding);
/* A plan's `find_scope`. */
enum thread_scope scope_of_clause(struct plan *plan, const struct clause *clause);
