/*
 * int80.h - the 32-bit calls that 64-bit code makes with int $0x80, at the raw_syscalls events.
 *
 * Nothing in their records tells them from 64-bit calls, and the kernel allows no probe on the way
 * in that only they take. The first such place comes just after the entry's event: see
 * dispatched_calls.h. Where that takes no probe either, a kprobe just before each event
 * (capture/iterator.h) looks at the instruction that the caller has run. That slows every call.
 */
#pragma once

#include "backend-tracefs/providers/syscall/dispatched_calls.h"

/* For a raw event's tap. `*dispatched` is made if that route is taken, and serves both events. */
int int80_watch(struct tasks *tasks, struct tap *raw, enum direction direction,
		struct dispatched_calls **dispatched, struct diag *diag);

/* On the other route: whether the thread's raw event is of such a call. An entry's result is 0. */
static inline bool int80_take(struct task *task, int64_t number, int64_t result)
{
	/* The event that was announced may have been filtered out. */
	task->int80.is_present = false;
	return task->int80.number == number && task->int80.result == result;
}
