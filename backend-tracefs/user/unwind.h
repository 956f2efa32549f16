/* unwind.h - walks a copy of a user stack: by unwind tables, or else by frame pointers. */
#pragma once

#include "backend-tracefs/user/frame_rules.h"
#include "backend-tracefs/user/space.h"

/* The last frame of a stack that was not followed to its end, and the only one of a lost one. */
#define FRAME_MORE UINT64_C(0xfffffffffffffffe)
#define FRAME_LOST UINT64_C(0xfffffffffffffffd)

enum {
	MOST_USER_FRAMES = 4096
};

/* The first frame that a walk had no rule for, though the unstripped file may have one. */
struct unwind_guess {
	bool is_present;
	size_t later_frames; /* that the walk gave after it */
	struct frame frame;
	unsigned elf_machine;
	uint64_t time; /* the caller's own, to know the walk by */
};

/*
 * Returns how many frames there are, innermost first. The last is FRAME_MORE unless the outermost
 * was reached. The state holds the native instruction set's sampled registers. `space` is NULL if
 * it is not known, and `capacity` is at least 2. `guess` may be NULL.
 */
size_t unwind(const struct space *space, const struct user_state *state, uint64_t *frames,
	      size_t capacity, struct unwind_guess *guess);
/*
 * Goes on from the last of `depth` frames, up to MOST_USER_FRAMES, in another machine's space. It
 * stops in a file that is not open here.
 */
size_t unwind_from(const struct space *space, struct frame frame, uint64_t *frames, size_t depth);

/* The value of ucaller or ustackdepth. Returns NULL, or why the stack does not give it. */
const char *user_stack_fact(struct stack_trace stack, enum fact fact, int64_t *value);
