/*
 * recorder.h - saves a live run, so that a replay prints the same bytes.
 *
 * It wraps the live driver, and saves all that reaches the VM: each firing, and each answer of the
 * host, such as execname. So a replay needs no provider, no table of threads and no kernel. The
 * kernel's own records are saved too, for trace-cmd and for other scripts, except in a stream.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"

/* What a plan must know of being recorded. A recorder does this itself. */
void recorder_mark_plan(struct plan *plan);
/*
 * Takes over the live driver, and `fd`. With an `fd` of -1 the recording goes to the path, which is
 * not touched before the run. A snapshot is saved whenever `snapshot_signals` changes.
 */
struct driver *recorder_wrap(struct driver *live, const char *path, int fd,
			     const volatile sig_atomic_t *snapshot_signals);
