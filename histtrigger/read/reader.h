/*
 * reader.h - brings the kernel's tables into the VM's aggregations.
 *
 * Clearing a table loses events, so none is ever cleared: each read merges what a row has gained
 * since the last one.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "histtrigger/lower/counter.h"

/* A table that cannot be read is reported in the diag. */
struct kernel_counts *reader_create(struct plan *plan, const counter_list *counters,
				    struct diag *diag);
void reader_free(struct kernel_counts *counts);
