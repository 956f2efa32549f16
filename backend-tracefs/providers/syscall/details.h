/*
 * details.h - what the classic view must know of a call besides its arguments.
 *
 * A clone is a fork only if it makes a process, and openat2 has its flags and mode in memory. A
 * recorded run finds these out in either view, so that its replay can take the classic one.
 */
#pragma once

#include "backend-tracefs/providers/syscall/late_path.h"

/* Reasons for details_drop(). */
#define UNKNOWN_CLONE "it is not known whether a call of clone3 was a fork"
#define UNKNOWN_HOW "the flags of a call of openat2 are in memory that was not copied"

/* Where the classic view has openat2's flags and mode. */
enum {
	CLASSIC_HOW_SLOTS = 1 << 1 | 1 << 2
};

struct call_details;

/* Where one probe hears of one call. */
struct detailed_call {
	struct tasks *tasks;
	struct late_paths *late_paths;
	const struct enabled_probe *probe;
	const struct call *call;
	struct tap *tap;
	/* At an entry, by Linux's order; NULL for one that the call lacks. */
	const struct fetch *arguments[SYSCALL_ARGUMENTS];
};

/* Whether the probe needs any of the call, and whether those are in memory. */
bool details_are_needed(const struct plan *plan, const struct enabled_probe *probe,
			const struct call *call);
bool details_are_in_memory(const struct plan *plan, const struct enabled_probe *probe,
			   const struct call *call);
/* For a call that needs some. It lasts as long as the plan. */
struct call_details *details_plan(const struct detailed_call *wanted, struct diag *diag);
/* Returns whether the probe fires. Adds what it must wait for to `awaited`: see late_path.h. */
bool details_add(const struct call_details *details, const struct hit *hit, struct firing *firing,
		 uint64_t *awaited);
/* Counts a firing that a missing detail has cost. */
void details_drop(struct run *run, const char *reason);
