/*
 * sampled_ticks.h - make a tick an interrupt, if its clauses ask what it interrupted.
 *
 * In DTrace every tick is one CPU's timer interrupt. Here a tick runs in the tracer, which needs
 * no root, is never lost and can read the kernel; but it has no program counter and no stacks.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"

/* Comes before anything is planned. Warns of each such tick that must stay in the tracer. */
void sample_ticks(struct driver *driver, struct plan *plan);
