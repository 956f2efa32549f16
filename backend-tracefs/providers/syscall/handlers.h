/*
 * handlers.h - the kernel functions that do each system call, such as __x64_sys_openat().
 *
 * A kprobe on one can follow the call's pointers with no eprobe, and sees 32-bit calls, which the
 * call's own tracepoint skips. It takes the call's arguments, or a pointer to the registers that
 * the caller had.
 */
#pragma once

#include "backend-tracefs/providers/syscall/syscall.h"

enum {
	MOST_HANDLERS = 8
};

struct handlers {
	const char *names[MOST_HANDLERS]; /* which last as long as the system */
	size_t count;
	bool is_known;
};

/* Why no call's handler can be probed, or NULL. The functions below need NULL. */
const char *handlers_obstacle(struct system *system);
/* A native call has at most one. A 32-bit call passes one of these, and others pass the rest. */
const struct handlers *handlers_find(struct system *system, const struct call *call, enum abi abi);
/* Why this call's cannot be probed, or NULL. It lasts as long as the system. */
const char *handler_obstacle(struct system *system, const struct call *call, enum abi abi);
/* Whether others pass the native call's handler too, as 32-bit calls do if it takes no argument. */
bool handler_is_shared(struct system *system, const struct call *call);
/* The call's number, at the entry of any handler. NULL if only entered_calls.h can tell. */
const struct fetch *handler_number(struct system *system);
/* A native call's arguments by slot, where `registers` points to the caller's; or NULL at its
 * entry. */
void handler_arguments(struct system *system, const struct call *call,
		       const struct fetch *registers, const struct fetch **sources);
/* For a native call that has a handler. */
struct binding handler_binding(struct system *system, const struct call *call,
			       enum direction direction);
