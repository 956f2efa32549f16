/*
 * lock_attempts.h - follows each call of a function that takes a kernel lock, its first argument.
 *
 * The lock is held once the function returns, but only its entry shows which lock that is.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* A zeroed one is ready to be planned. */
struct lock_attempts {
	struct table *by_caller;
	uint64_t ended_lock; /* of the return that is being heard; 0 if it is not to be reported */
	bool follows[FUNCTION_COUNT];
};

/* A listener that is added at the function's return later finds `ended_lock` set. */
int lock_attempts_follow(struct lock_attempts *attempts, struct plan *plan,
			 enum kernel_function function, struct diag *diag);
