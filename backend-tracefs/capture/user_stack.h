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

/* Sets tap->ustack, for a clause that needs one. */
int user_stack_plan(struct tap *tap, const struct clause_needs *needs, struct diag *diag);
/* How many bytes of the stack the tap's samples need. 0 if it takes no user stacks. */
size_t user_stack_copy_size(const struct tap *tap);
/* Makes a watch's samples hold what any walk needs. */
void user_stack_ask(struct watch *watch, const struct options *options);
/* The same, with only as much of the stack as the tap's clauses need. */
void user_stack_ask_for(struct watch *watch, const struct tap *tap);
/* Takes the sample of the hit that the tap's listeners are about to hear. */
void user_stack_set(struct stack_walker *walker, const struct hit *hit);
/*
 * For a tap whose records come through tracefs, once it has all its listeners: samples an event
 * that fires just before them at each hit, and pairs the two.
 */
void user_stack_pair(struct tap *tap, struct event_name event, const char *filter);
