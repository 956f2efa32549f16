/* held_calls.h - which calls a recording's raw_syscalls events show, so that -l lists no others. */
#pragma once

#include "backend-tracefs/providers/syscall/syscall.h"

/* A call is known by its number in the kernel's own ABI. The first use reads the whole recording.
 */
bool syscall_is_held(struct syscall_provider *syscalls, const struct call *call,
		     enum direction direction);
