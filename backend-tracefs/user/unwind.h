/* unwind.h - walks a copy of a user stack: by .eh_frame, or else by frame pointers. For x86-64. */
#pragma once

#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/user/space.h"

/* The registers that a user_state must hold, as perf numbers them: ax to ip, and r8 to r15. */
#define UNWIND_REGISTERS UINT64_C(0xff01ff)

/*
 * Returns how many frames there are, innermost first. The last is FRAME_MORE unless the outermost
 * was reached. `space` is NULL if it is not known, and `capacity` is at least 2.
 */
size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity);
