/*
 * return_stack.h - the stack at a function's return, in a kernel that cannot unwind it.
 *
 * A kretprobe replaces the return address with a trampoline, and before Linux 5.16 a stack ends
 * there. But it is the stack that the call began with. So a kprobe takes it at the entry, and it is
 * kept under the stack pointer until the return.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Does that for a kretprobe's tap if it must. The tap has all its listeners, and is not defined. */
void plan_return_stack(struct tap *tap);
