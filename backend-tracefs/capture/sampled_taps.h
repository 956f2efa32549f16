/*
 * sampled_taps.h - the taps whose hits are perf samples: counters, and places in programs.
 *
 * A uprobe that is enabled in tracefs is planted in every process that maps its file. One that
 * is only defined there, and opened through perf, is planted in the processes that are named.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Adds the definitions and the watches of the plan's sampled taps. */
int define_sampled_taps(struct plan *plan, struct diag *diag);
