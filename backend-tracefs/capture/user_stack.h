/*
 * user_stack.h - gives a tap's firings their user stacks.
 *
 * tracefs keeps 8 frames, found by frame pointers. So perf copies the registers and the top of the
 * stack, and the copy is walked here if a clause gets as far as asking.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/perf/watch.h"

/* Who follows each process's mappings. */
struct address_spaces {
	/* Keeps them up to date from the run's start. */
	int (*follow)(struct address_spaces *spaces, struct plan *plan, struct diag *diag);
	/* As of the record that is being run. NULL if it is not known. */
	struct space *(*find)(struct address_spaces *spaces, int32_t pid);
};

/* Sets tap->ustack. `loc` is the use to blame. */
int user_stack_plan(struct tap *tap, struct loc loc, struct diag *diag);
/* Makes a watch's samples hold what a walk needs. */
void user_stack_ask(struct watch *watch, const struct options *options);
/* Takes the sample of the hit that the tap's listeners are about to hear. */
void user_stack_set(struct stack_walker *walker, const struct hit *hit);
/*
 * For a tap whose records come through tracefs, once it has all its listeners: samples an event
 * that fires just before them at each hit, and pairs the two.
 */
void user_stack_pair(struct tap *tap, struct event_name event, const char *filter);
