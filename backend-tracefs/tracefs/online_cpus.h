/*
 * online_cpus.h - notices that a CPU has come online.
 *
 * A trace buffer follows its CPU through that, but perf events do not: none can be opened on a CPU
 * that is offline, and one whose CPU goes offline stays off.
 */
#pragma once

#include <sys/types.h>

#include "dcore/base/diag.h"
#include "dcore/base/vec.h"

/* For each CPU, a number that is new each time it comes online; 0 while it is offline. */
typedef VEC(ino_t) online_cpus;

void online_cpus_note(online_cpus *cpus);
/* Fails if one has come online since. */
int online_cpus_check(const online_cpus *cpus, struct diag *diag);
