/*
 * sampled_taps.h - the taps whose hits are perf samples: counters, and places in programs.
 *
 * A uprobe that is enabled in tracefs is planted in every process that maps its file. One that
 * is only defined there, and opened through perf, is planted in the processes that are named.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Adds their definitions and their watches. */
int define_sampled_taps(struct plan *plan, struct diag *diag);
/* Why a clause cannot read such memory at the site, or NULL. */
const char *site_cannot_read(struct site site, enum address_space space);
