/*
 * new_cpus.h - puts a run's perf events on each CPU that comes online.
 *
 * A trace buffer follows its CPU, but perf events do not: none can be opened on a CPU that is
 * offline, and one whose CPU goes offline stays off. What the CPU runs before it is noticed is a
 * gap.
 */
#pragma once

#include "backend-tracefs/capture/run.h"

struct new_cpus;

/* Before the watches are opened. NULL if the plan has none; the other functions take that. */
struct new_cpus *new_cpus_create(struct run *run, struct watches *watches);
void new_cpus_free(struct new_cpus *cpus);
/* Readable once one has come; or -1. */
int new_cpus_descriptor(const struct new_cpus *cpus);

/* Call it before running records from since the last call. Returns whether any has come. */
bool new_cpus_follow(struct new_cpus *cpus, struct diag *diag);
/* The stream has come this far. */
void new_cpus_advance(struct new_cpus *cpus, uint64_t time);
