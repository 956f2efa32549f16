/* go.h - how Go's functions differ from C's on x86-64: their arguments, and where they begin. */
#pragma once

#include "backend-tracefs/user/object.h"

bool function_is_go(struct object *object, uint64_t address);
/* Whether it is Go's, on a processor where the entry below cannot be found. */
bool function_entry_is_hidden(struct object *object, uint64_t address);
/* Whether it is Go's, and leaves its results on the stack. */
bool function_result_is_hidden(struct object *object, uint64_t address);
/* CALL_ARGUMENTS fetches for the function at an address, whatever its language. */
const struct fetch *const *function_arguments(struct object *object, uint64_t address);
/*
 * The first instruction that runs once in each call. A Go function starts again after its stack
 * has grown or it has been preempted, so there it is the one after the check for both.
 */
uint64_t function_entry(struct object *object, uint64_t address);
