/*
 * pipe_reading.h - what a replay does while it waits for more of a stream.
 *
 * It shows what it has printed. After Ctrl-C it reads on for a moment, since the signal has reached
 * the recorder too, whose last firings and END are on their way.
 */
#pragma once

#include <signal.h>

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/offline/input/pipe_window.h"

struct pipe_reading {
	struct parse_watcher watcher;
	struct run *run;
	const volatile sig_atomic_t *interrupted;
	bool ends_with_run; /* the recorder has the same script, so exit() ends that too */
	uint64_t deadline;  /* or 0 */
	volatile sig_atomic_t has_left;
};

/* `pipe` may be NULL. Returns the flag that the replay is to heed in place of `interrupted`. */
const volatile sig_atomic_t *pipe_reading_start(struct pipe_reading *reading,
						struct pipe_window *pipe, struct run *run,
						const volatile sig_atomic_t *interrupted,
						bool ends_with_run);
