/*
 * lock_calls.h - makes plockstat's firings from calls of the C library's pthread functions.
 *
 * A call's entry says which lock it is, and its return how it went. A thread that calls futex(2)
 * between the two has blocked. A release fires at the entry, to come before the next holder's
 * acquire; so whether the call will fail is worked out from the lock, as the library will do.
 */
#pragma once

#include "backend-tracefs/providers/program/programs.h"

enum lock_kind {
	MUTEX,
	RWLOCK,
	LOCK_KINDS
};

enum lock_moment {
	ACQUIRE,
	RELEASE,
	BLOCK,
	BLOCKED,
	ERROR,
	MOMENTS
};

/* The probes of one kind of lock in one file. */
struct lock_probes {
	const struct module *module;
	enum lock_kind kind;
	const struct enabled_probe *at[MOMENTS]; /* NULL unless it is enabled */
	struct loc loc;
};

/* Whether a file has the functions for a kind of lock. */
bool has_lock_functions(struct object *object, enum lock_kind kind);
void lock_calls_plan(struct plan *plan, const struct lock_probes *probes, struct diag *diag);
