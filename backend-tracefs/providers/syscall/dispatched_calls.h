/*
 * dispatched_calls.h - the 32-bit calls of 64-bit code, as the function that dispatches them saw
 * them.
 *
 * A kprobe there costs other calls nothing, but fires just after the raw event that it must
 * explain. So its records have an instance of their own, which is no part of the merge: that is
 * read ahead, as soon as the stream comes to a time after its last reading.
 */
#pragma once

#include "backend-tracefs/providers/syscall/syscall.h"

struct dispatched_calls;

enum call_width {
	AS_ITS_PROCESS,
	NARROW_CALL,
	UNKNOWN_WIDTH /* records of the thread's calls may have been lost */
};

struct dispatched_calls *dispatched_calls_plan(struct tasks *tasks, struct plan *plan);
/* Needed if some returns are filtered out: the rest are then known by their results too. */
void dispatched_calls_want_results(struct dispatched_calls *calls);
/* For a hit of a raw event. `value` is an entry's array of arguments, or a return's result. */
enum call_width dispatched_calls_find(struct dispatched_calls *calls, const struct hit *hit,
				      enum direction direction, int64_t number,
				      const struct capture *value);
