/*
 * window.h - --from and --to.
 *
 * The records before a window are run too, with nothing shown, so that names and tables are right
 * at its start. A loss counts only if it reaches into the window.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"
#include "backend-tracefs/engine/event_loop.h"

/* Moves `time` on from the recording's start to the window's. Fails if the two do not overlap. */
int window_enter(struct time_window window, struct event_loop *loop, struct run *run,
		 uint64_t *time, struct diag *diag);
