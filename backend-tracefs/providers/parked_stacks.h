/*
 * parked_stacks.h - the kernel stacks of threads that are off their CPUs.
 *
 * A capture has a stack only for the thread that a switch leaves. A thread resumes on the same one.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Ready when zeroed. */
struct parked_stacks {
	struct table threads;
	struct gap_mark mark;
};

/* Keeps the stack of the hit, and gives that of `next`: only "..." if it was not seen to leave. */
struct stack_trace parked_stacks_switch(struct parked_stacks *stacks, const struct hit *hit,
					int32_t next);
void parked_stacks_forget(struct parked_stacks *stacks, int32_t tid);
void parked_stacks_free(struct parked_stacks *stacks);
