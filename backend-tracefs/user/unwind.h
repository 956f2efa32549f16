/* unwind.h - walks a copy of a user stack: by .eh_frame, or else by frame pointers. */
#pragma once

#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/user/space.h"

/* The last frame of a stack that was not followed to its end, and the only one of a lost one. */
#define FRAME_MORE UINT64_C(0xfffffffffffffffe)
#define FRAME_LOST UINT64_C(0xfffffffffffffffd)

/*
 * Returns how many frames there are, innermost first. The last is FRAME_MORE unless the outermost
 * was reached. The state holds the native instruction set's sampled registers. `space` is NULL if
 * it is not known, and `capacity` is at least 2.
 */
size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity);
