/*
 * routes.h - by which kernel event each system call reaches its probe.
 *
 * A few calls each use their own tracepoint, and many share the raw one. A call's own tracepoint
 * skips 32-bit processes, so theirs come through a kprobe. The raw one has them, but under their
 * own numbering and unmarked, so the task table tells them apart.
 */
#pragma once

#include "backend-tracefs/providers/syscall/syscall.h"

/* Whether this many probes in one direction should share the raw tracepoint. */
bool syscall_prefers_raw(struct system *system, enum direction direction, size_t probe_count);
/* Whether the calls of 32-bit processes can be had without the raw tracepoint. */
bool syscall_has_compat_probe(struct system *system);
/* Whether the call's own return event also fires when a 32-bit program execs a 64-bit one. */
bool syscall_returns_for_exec(struct system *system, const struct call *call);
